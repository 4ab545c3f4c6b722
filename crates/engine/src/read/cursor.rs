//! Steps over the fixed shapes that prefixes are made of. Each step gives the text that is left.

pub trait Cursor<'a>: Sized {
    /// Steps over `shape`, in which `0` stands for any digit.
    fn shape(self, shape: &str) -> Option<&'a str>;
    /// Steps over one or more ASCII characters of a class.
    fn run(self, class: impl Fn(u8) -> bool) -> Option<&'a str>;
    /// Steps over the first of `options` that the text starts with.
    fn any_of(self, options: &[&str]) -> Option<&'a str>;
    /// Steps over the space after a prefix, which an empty line may have lost.
    fn gap(self) -> Option<&'a str>;

    fn digits(self) -> Option<&'a str> {
        self.run(|byte| byte.is_ascii_digit())
    }

    fn spaces(self) -> Option<&'a str> {
        self.run(|byte| byte == b' ')
    }

    /// The name of a host, a service or a package.
    fn name(self) -> Option<&'a str> {
        self.run(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
    }
}

impl<'a> Cursor<'a> for &'a str {
    #[inline]
    fn shape(self, shape: &str) -> Option<&'a str> {
        let fits = |(byte, wanted): (u8, u8)| match wanted {
            b'0' => byte.is_ascii_digit(),
            _ => byte == wanted,
        };
        let rest = self.get(shape.len()..)?;
        self.bytes().zip(shape.bytes()).all(fits).then_some(rest)
    }

    #[inline]
    fn run(self, class: impl Fn(u8) -> bool) -> Option<&'a str> {
        let count = self
            .bytes()
            .take_while(|&byte| byte.is_ascii() && class(byte))
            .count();
        (count > 0).then(|| &self[count..])
    }

    #[inline]
    fn any_of(self, options: &[&str]) -> Option<&'a str> {
        // One byte rules out nearly all of them, with no call to `memcmp`.
        let may_fit =
            |option: &&&str| self.as_bytes().get(option.len() - 1) == option.as_bytes().last();
        options
            .iter()
            .filter(may_fit)
            .find_map(|option| self.strip_prefix(option))
    }

    #[inline]
    fn gap(self) -> Option<&'a str> {
        self.strip_prefix([' ', '\t'])
            .or(self.is_empty().then_some(self))
    }
}
