//! The generated pages under `docs/`. `GPACK_WRITE_DOCS=1 cargo test reference` writes them again.

use crate::support::{Desk, repository};

fn assert_current(name: &str, content: &str) {
    let path = repository().join("docs").join(name);
    if std::env::var_os("GPACK_WRITE_DOCS").is_some() {
        std::fs::write(&path, content).unwrap();
    }
    assert!(
        std::fs::read_to_string(&path).is_ok_and(|stored| stored == content),
        "docs/{name} is stale; run `GPACK_WRITE_DOCS=1 cargo test reference`"
    );
}

fn help_pages(desk: &Desk, command: &str) -> String {
    let help = desk.gpack(&format!("{command} -h")).exits(0).out;
    let listed = help.split("Commands:\n").nth(1).unwrap_or_default().lines().take_while(|line| !line.is_empty());
    let names = listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    // `emit` and `plan` take the options of `build`.
    let below = names
        .filter(|name| !["help", "emit", "plan"].contains(name))
        .map(|name| help_pages(desk, &format!("{command} {name}")));
    format!("\n## gpack{command}\n\n```text\n{help}```\n{}", below.collect::<String>())
}

#[test]
fn the_command_reference_is_current() {
    let introduction = "# Commands\n\nGenerated from `gpack --help`. `emit` and `plan` take the options of `build`.\n";
    assert_current("commands.md", &format!("{introduction}{}", help_pages(&Desk::new(), "")));
}

#[test]
fn the_rule_reference_is_current() {
    let introduction = "# Rules\n\nGenerated from `gpack explain`. A profile can accept a rule's findings under `allow`, with a reason.\n\n";
    assert_current(
        "rules.md",
        &format!("{introduction}{}", Desk::new().gpack("explain --format markdown").exits(0).out),
    );
}

#[test]
fn the_schema_and_the_key_reference_are_current() {
    let printed = Desk::new().gpack("schema").exits(0);
    assert_current("profile.schema.json", &printed.out);
    let schema = printed.json();
    let mut page = "# Profile keys\n\nGenerated from [the schema](profile.schema.json). [Profiles](profiles.md) explains their use.\n".to_owned();
    let top = "Profile".to_owned();
    for (name, object) in [(&top, &schema)].into_iter().chain(schema["definitions"].as_object().unwrap()) {
        let Some(keys) = object["properties"].as_object() else { continue };
        page += &format!("\n## {name}\n\n| Key | Meaning |\n|---|---|\n");
        for (key, about) in keys {
            let inner =
                about.to_string().split("#/definitions/").nth(1).map(|rest| rest.split('"').next().unwrap().to_owned());
            let inner = inner.filter(|inner| schema["definitions"][inner]["properties"].is_object());
            let see = inner.map(|inner| format!(" See [{inner}](#{}).", inner.to_lowercase())).unwrap_or_default();
            page += &format!("| `{key}` | {}{see} |\n", about["description"].as_str().unwrap().replace('\n', " "));
        }
    }
    assert_current("profile-keys.md", &page);
}
