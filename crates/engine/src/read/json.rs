//! Takes the text out of one line of a JSON log.

use serde_json::{Map, Value};

/// Where Docker, journald, `go test`, cloud loggers and logging libraries keep the text.
const MESSAGE_KEYS: &[&str] = &[
    "log",
    "message",
    "msg",
    "MESSAGE",
    "Message",
    "Output",
    "text",
    "textPayload",
    "event",
    "@m",
];
const LEVEL_KEYS: &[&str] = &["level", "severity", "levelname", "log.level"];
const ERROR_LEVELS: &[&str] = &["error", "fatal", "critical", "panic"];

/// Writes the record's message, then its other prose, such as a stack. False if it is no record.
pub fn text_of_record(line: &str, out: &mut String) -> bool {
    let Ok(mut record) = serde_json::from_str::<Map<String, Value>>(line) else {
        return false;
    };
    // cargo and rustc give each diagnostic in pieces, and also as it would have been printed.
    let rendered = record
        .get("rendered")
        .or_else(|| record.get("message")?.get("rendered"));
    if let Some(Value::String(rendered)) = rendered {
        out.push_str(rendered);
        return true;
    }
    let key = MESSAGE_KEYS
        .iter()
        .find(|&&key| record.get(key).is_some_and(Value::is_string));
    match key.and_then(|&key| record.remove(key)) {
        Some(Value::String(message)) => {
            if is_error(&record) {
                out.push_str(super::prefix::ERROR_ANNOTATION);
            }
            out.push_str(&message);
        }
        // With nothing escaped, the line reads well as it is, and its keys may matter.
        _ if !line.contains('\\') => return false,
        _ => {}
    }
    record.values().for_each(|value| push_prose(value, out));
    key.is_some() || !out.is_empty()
}

fn is_error(record: &Map<String, Value>) -> bool {
    let level = LEVEL_KEYS.iter().find_map(|&key| record.get(key)?.as_str());
    level.is_some_and(|level| {
        ERROR_LEVELS
            .iter()
            .any(|error| level.eq_ignore_ascii_case(error))
    })
}

fn push_prose(value: &Value, out: &mut String) {
    match value {
        Value::String(text) if text.contains(' ') => {
            out.push('\n');
            out.push_str(text);
        }
        Value::Array(values) => values.iter().for_each(|value| push_prose(value, out)),
        Value::Object(fields) => fields.values().for_each(|value| push_prose(value, out)),
        _ => {}
    }
}
