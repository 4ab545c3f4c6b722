//! Cuts a C++ declaration down to its qualified name.

const SPECIAL: [&str; 9] = [
    "vtable for ",
    "construction vtable for ",
    "VTT for ",
    "typeinfo for ",
    "typeinfo name for ",
    "guard variable for ",
    "non-virtual thunk to ",
    "virtual thunk to ",
    "TLS init function for ",
];

/// Splits `vtable for Foo` after `for `.
pub fn split_special(name: &str) -> (&str, &str) {
    name.split_at(
        SPECIAL
            .iter()
            .find(|prefix| name.starts_with(**prefix))
            .map_or(0, |prefix| prefix.len()),
    )
}

pub fn name(declaration: &str) -> String {
    let (special, declaration) = split_special(declaration);
    let declaration = declaration
        .replace("(anonymous namespace)::", "")
        .replace("__declspec(dllimport)", "");
    let mut path = String::new();
    let mut operator = "";
    let mut depth = 0usize;
    for (at, c) in declaration.char_indices() {
        match c {
            'o' if depth == 0 && !path.ends_with(is_word) && is_operator(&declaration[at..]) => {
                let rest = &declaration[at..];
                let skip = if rest.starts_with("operator()") {
                    "operator()".len()
                } else {
                    0
                };
                operator =
                    rest[..rest[skip..].find('(').map_or(rest.len(), |end| skip + end)].trim_end();
                break;
            }
            '<' | '[' => depth += 1,
            '>' | ']' => depth = depth.saturating_sub(1),
            '(' if depth == 0 => break,
            _ if depth == 0 => path.push(c),
            _ => {}
        }
    }
    // What comes before the last space is the return type and the calling convention.
    let path = if operator.is_empty() {
        path.trim_end()
    } else {
        &path
    };
    format!(
        "{special}{}{operator}",
        path.rsplit([' ', '*', '&']).next().unwrap_or_default()
    )
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn is_operator(text: &str) -> bool {
    text.strip_prefix("operator")
        .is_some_and(|rest| !rest.starts_with(is_word))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_qualified_name_is_left() {
        for (declaration, name) in [
            (
                "std::vector<int, A<int> > ns::make<int>(char const*) const",
                "ns::make",
            ),
            ("ns::Message::name[abi:cxx11]() const", "ns::Message::name"),
            (
                "public: void __cdecl ui::Widget::draw(int)",
                "ui::Widget::draw",
            ),
            (
                "std::ostream& std::operator<< <char>(std::ostream&)",
                "std::operator<< <char>",
            ),
            ("Grid<float>::operator()(int, int)", "Grid::operator()"),
            ("operator delete(void*, unsigned long)", "operator delete"),
            ("vtable for ns::Box<int>", "vtable for ns::Box"),
            ("(anonymous namespace)::run()", "run"),
        ] {
            assert_eq!(super::name(declaration), name);
        }
    }
}
