//! Time stamps at the start of a line, and the fields that log systems put after them.

use super::cursor::Cursor;

const MONTHS: &[&str] = &[
    "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
];

/// A stamp that starts with a digit: Actions, Azure, GitLab, Jenkins, Kubernetes, logcat.
pub fn numeric(line: &str) -> Option<&str> {
    let rest = date_and_time(line)?;
    let rest = rest.gap().or_else(|| rest.strip_prefix(": "))?;
    let fields = match rest.as_bytes().first() {
        Some(b'0'..=b'9' | b' ') => gitlab_stream(rest).or_else(|| logcat_fields(rest)),
        Some(b's') => rest
            .any_of(&["stdout F", "stderr F", "stdout P", "stderr P"])
            .and_then(Cursor::gap),
        _ => None,
    };
    // journald's ISO form has an offset where CI systems have `Z`.
    let in_utc = line[..line.len() - rest.len()].ends_with("Z ");
    Some(
        fields
            .or_else(|| if in_utc { None } else { host_and_unit(rest) })
            .unwrap_or(rest),
    )
}

/// `[2024-05-01T10:00:00.123Z] ` from Jenkins, `[10:00:00] `, and the kernel's `[   12.345678] `.
pub fn bracketed(line: &str) -> Option<&str> {
    let inside = line.strip_prefix('[')?;
    if let Some(rest) = date_and_time(inside) {
        return rest.any_of(&["]:", "]"])?.gap();
    }
    let rest = inside
        .trim_start_matches(' ')
        .digits()?
        .shape(".000000]")?
        .gap()?;
    Some(host_and_unit(rest).unwrap_or(rest))
}

/// `May 01 10:00:00 host unit[123]: ` from journald and syslog.
pub fn syslog(line: &str) -> Option<&str> {
    let rest = time(line.any_of(MONTHS)?.spaces()?.digits()?.spaces()?)?.gap()?;
    let without_process_id = || rest.name()?.gap()?.name()?.strip_prefix(':')?.gap();
    Some(
        host_and_unit(rest)
            .or_else(without_process_id)
            .unwrap_or(rest),
    )
}

/// logcat's brief form: `E/Tag( 123): ` or `E/Tag: `.
pub fn logcat_brief(line: &str) -> Option<&str> {
    let rest = logcat_level(line)?.strip_prefix('/')?;
    let rest = rest.run(|byte| byte.is_ascii_alphanumeric() || b"_-+".contains(&byte))?;
    let process = || {
        let rest = rest.trim_start_matches(' ').strip_prefix('(')?;
        rest.trim_start_matches(' ').digits()?.strip_prefix(')')
    };
    process().unwrap_or(rest).strip_prefix(':')?.gap()
}

fn date_and_time(text: &str) -> Option<&str> {
    let dates = ["0000-00-00T", "0000-00-00 ", "0000/00/00 ", "00-00 "];
    let rest = time(
        dates
            .iter()
            .find_map(|date| text.shape(date))
            .unwrap_or(text),
    )?;
    let offset = || {
        let rest = rest.strip_prefix(['+', '-'])?;
        rest.shape("00:00").or_else(|| rest.shape("0000"))
    };
    Some(rest.strip_prefix('Z').or_else(offset).unwrap_or(rest))
}

fn time(text: &str) -> Option<&str> {
    let rest = text.shape("00:00:00")?;
    Some(
        rest.strip_prefix(['.', ','])
            .and_then(Cursor::digits)
            .unwrap_or(rest),
    )
}

fn host_and_unit(text: &str) -> Option<&str> {
    let unit = text.name()?.gap()?;
    // After a plain time stamp, `make[2]` is the tool speaking.
    let rest = unit.name().filter(|_| !unit.starts_with("make["))?;
    rest.strip_prefix('[')?.digits()?.strip_prefix("]:")?.gap()
}

/// `01O `, `00E+`.
fn gitlab_stream(text: &str) -> Option<&str> {
    let rest = text.shape("00")?.strip_prefix(['O', 'E'])?;
    rest.strip_prefix('+').or_else(|| rest.gap())
}

/// ` 123  456 E Tag : `, and Android Studio's `123-456/app ` and `123-456 Tag app E  `.
fn logcat_fields(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(' ').digits()?;
    let field = |text| Cursor::run(text, |byte| byte != b' ')?.spaces();
    let Some(rest) = rest.strip_prefix('-') else {
        let tag = logcat_level(rest.spaces()?.digits()?.spaces()?)?.gap()?;
        return tag.run(|byte| byte != b':')?.strip_prefix(':')?.gap();
    };
    let rest = rest.digits()?;
    match rest.strip_prefix('/') {
        Some(app) => field(app),
        None => logcat_level(field(field(rest.spaces()?)?)?)?.gap()?.gap(),
    }
}

fn logcat_level(text: &str) -> Option<&str> {
    text.strip_prefix(['V', 'D', 'I', 'W', 'E', 'F', 'A'])
}
