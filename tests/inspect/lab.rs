//! A folder in which a test builds binaries, and asks both the real loader and `triage` about them.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

use triage_testkit::command::{self, json, run_with_input, stderr, stdout};

pub const RING: &str = "int ring(int n) { return n; }";
pub const CALLS_RING: &str = "int ring(int); int main() { return ring(0); }";
/// Makes a program look for libraries in `lib`, beside its own folder.
pub const FINDS_LIB: &str = "-Wl,--enable-new-dtags,-rpath,$ORIGIN/../lib";

pub struct Lab {
    folder: TempDir,
    /// `LD_LIBRARY_PATH` for all that it runs.
    pub library_path: &'static str,
}

impl Lab {
    pub fn new() -> Self {
        Self {
            folder: TempDir::new().unwrap(),
            library_path: "",
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).unwrap();
    }

    pub fn edit(&self, name: &str, change: impl FnOnce(&mut Vec<u8>)) {
        let mut bytes = self.read(name);
        change(&mut bytes);
        self.write(name, bytes);
    }

    /// Builds a program, or a shared library if the name has `.so`.
    pub fn c(&self, output: &str, source: &str, flags: &str) {
        self.build("cc", "c", output, source, flags);
    }

    pub fn cxx(&self, output: &str, source: &str, flags: &str) {
        self.build("c++", "c++", output, source, flags);
    }

    pub fn build(&self, compiler: &str, language: &str, output: &str, source: &str, flags: &str) {
        fs::create_dir_all(self.path(output).parent().unwrap()).unwrap();
        let mut command = self.command(compiler);
        command
            .env_remove("LD_LIBRARY_PATH")
            .args(["-x", language, "-", "-x", "none", "-o", output]);
        if output.contains(".so") {
            command.args([
                "-shared",
                "-fPIC",
                &format!("-Wl,-soname,{}", output.rsplit('/').next().unwrap()),
            ]);
        }
        let built = run_with_input(command.args(flags.split_whitespace()), source.as_bytes());
        assert!(built.status.success(), "{}", stderr(&built));
    }

    /// `bin/app`, which needs `lib/libring.so` and finds it.
    pub fn working_app(&self) {
        self.c("lib/libring.so", RING, "");
        self.c("bin/app", CALLS_RING, &format!("-Llib -lring {FINDS_LIB}"));
    }

    /// `bin/host`, which loads the library in its argument.
    pub fn host(&self, definitions: &str, flags: &str) {
        let main = r#"int main(int n, char **v) { return dlopen(v[1], RTLD_NOW) ? 0 : !!fprintf(stderr, "%s\n", dlerror()); }"#;
        let source = format!("#include <dlfcn.h>\n#include <stdio.h>\n{definitions}\n{main}");
        self.c("bin/host", &source, &format!("{flags} -ldl"));
    }

    pub fn command(&self, program: &str) -> Command {
        self.inside(Command::new(program))
    }

    pub fn triage(&self, arguments: &str) -> Command {
        let mut command = self.inside(command::triage());
        command.args(arguments.split_whitespace());
        command
    }

    /// A shell in which `$TRIAGE` is the binary, with the settings that `triage` gives it.
    pub fn triage_by(&self, shell: &str) -> Command {
        let (triage, mut shell) = (command::triage(), self.command(shell));
        for (name, value) in triage.get_envs() {
            match value {
                Some(value) => shell.env(name, value),
                None => shell.env_remove(name),
            };
        }
        shell.env("TRIAGE", triage.get_program()).env("LC_ALL", "C");
        shell
    }

    /// What the real loader makes of a command.
    pub fn execute(&self, command: &str) -> Output {
        self.command("bash")
            .env("LC_ALL", "C")
            .args(["-c", command])
            .output()
            .unwrap()
    }

    pub fn inspect(&self, arguments: &str) -> Value {
        let output = self
            .triage(&format!("inspect --format json {arguments}"))
            .output()
            .unwrap();
        assert_eq!(
            output.status.code(),
            Some(0),
            "{}{}",
            stdout(&output),
            stderr(&output)
        );
        json(&output)
    }

    pub fn explain(&self, log: &str, options: &str) -> Value {
        json(&run_with_input(
            &mut self.triage(&format!("explain --format json {options}")),
            log.as_bytes(),
        ))
    }

    pub fn assert_healthy(&self, arguments: &str) {
        let output = self
            .triage(&format!("inspect {arguments}"))
            .output()
            .unwrap();
        assert_eq!(
            output.status.code(),
            Some(1),
            "{}{}",
            stdout(&output),
            stderr(&output)
        );
    }

    /// `bin/app` really fails, and both ways of inspecting it confirm this cause first, with these words.
    pub fn assert_app_has(&self, cause: &str, words: &[&str]) {
        self.assert_fails("bin/app", "bin/app", cause, words);
    }

    pub fn assert_fails(&self, command: &str, inspected: &str, cause: &str, words: &[&str]) {
        let real = self.execute(command);
        assert!(!real.status.success(), "{command} works");
        assert_confirms(&self.inspect(inspected), cause, words);
        assert_confirms(&self.explain(&stderr(&real), "--inspect"), cause, words);
    }

    fn inside(&self, mut command: Command) -> Command {
        command
            .current_dir(self.path(""))
            .env_remove("LD_PRELOAD")
            .env("LD_LIBRARY_PATH", self.library_path);
        command
    }
}

pub fn first_cause(diagnosis: &Value) -> &Value {
    &diagnosis["findings"][0]["causes"][0]
}

pub fn assert_confirms(diagnosis: &Value, id: &str, words: &[&str]) {
    let cause = first_cause(diagnosis);
    assert_eq!(
        (cause["id"].as_str(), cause["inspection"].as_str()),
        (Some(id), Some("confirmed")),
        "{diagnosis:#}"
    );
    assert_eq!(diagnosis["findings"][0]["confidence"], "high");
    assert!(
        cause["because"][0].is_string() && cause["fix"][0].is_string(),
        "{cause:#}"
    );
    for word in words {
        assert!(
            cause.to_string().contains(word),
            "{word} is not in {cause:#}"
        );
    }
}

/// What inspection says of a cause of the first finding.
pub fn proof_of<'a>(diagnosis: &'a Value, id: &str) -> Option<&'a str> {
    let causes = diagnosis["findings"][0]["causes"].as_array().unwrap();
    let cause = causes.iter().find(|cause| cause["id"] == id);
    cause.unwrap_or_else(|| panic!("{id} is not in {diagnosis:#}"))["inspection"].as_str()
}
