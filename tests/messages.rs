//! Every message has a snapshot, made from a file in `tests/messages`. A first line `# flags: ...` gives flags.
#![cfg(feature = "cli")]

mod common;

#[test]
fn messages_are_as_reviewed() {
    for path in common::files("tests/messages", "game") {
        let source = String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
        let flags: Vec<&str> = source
            .strip_prefix("# flags: ")
            .map_or(Vec::new(), |rest| rest.lines().next().unwrap().split(' ').collect());
        let ran = common::run_file(&path, &flags);
        assert!(!ran.errors.is_empty(), "{} gives no message", path.display());
        let name = path.file_stem().unwrap().to_str().unwrap();
        insta::with_settings!({ snapshot_path => "messages", prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, format!("status {}\n{}", ran.status, ran.errors));
        });
    }
}
