use serde_json::json;

use crate::support::{Desk, column};

#[test]
fn lists_every_kind_of_option_with_its_guard_and_place() {
    let desk = Desk::new();
    desk.write(
        "kiln/backends/net/CMakeLists.txt",
        "set(PORT 7000)\nIF (WIN32 OR APPLE)\nelseif(NOT OLD)\n  SET(KILN_PORT ${PORT} CACHE STRING [[The \"port\"]])\nendif()\n\
         # option(COMMENTED \"\" ON)\nset(HIDDEN 1 CACHE INTERNAL \"\")\noption(KILN_BARE \"No default\")\n",
    );
    let listed = desk.gpack("options kiln --format json").exits(0).json();
    assert_eq!(
        column(&listed["options"], "name"),
        [
            "KILN_NATIVE",
            "KILN_NET",
            "KILN_ZIP",
            "KILN_ZIP_FAST",
            "KILN_BACKEND_DIR",
            "KILN_MOTTO",
            "KILN_PORT",
            "KILN_BARE"
        ]
    );
    assert_eq!(
        (&listed["options"][3]["guard"], &listed["options"][7]["default"]),
        (&json!("KILN_ZIP AND UNIX"), &json!("OFF"))
    );
    let port = json!({
        "name": "KILN_PORT", "type": "STRING", "default": "7000", "help": "The \"port\"",
        "guard": "KILN_NET AND NOT (WIN32 OR APPLE) AND NOT OLD", "file": "backends/net/CMakeLists.txt", "line": 4,
    });
    assert_eq!(listed["options"][6], port);

    desk.write("kiln/CMakeLists.txt", format!("\u{feff}{}", desk.read("kiln/CMakeLists.txt").replace('\n', "\r\n")));
    assert_eq!(desk.gpack("options kiln --format json").json(), listed);
}

#[test]
fn an_option_is_seen_through_the_macro_that_declares_it() {
    let desk = Desk::new();
    desk.write(
        "own/CMakeLists.txt",
        "macro(Plain)\n option(${ARGV})\nendmacro()\nfunction(text NAME VALUE)\n set(OWN_${NAME} ${VALUE} CACHE STRING ${ARGN})\nendfunction()\n\
         plain(OWN_FAST \"Go fast\" ON)\nif(OWN_FAST)\n text(GEAR fifth \"The gear\")\nendif()\n",
    );
    let listed = desk.gpack("options own --format json").exits(0).json();
    assert_eq!(column(&listed["options"], "default"), ["ON", "fifth"]);
    let gear = json!({
        "name": "OWN_GEAR", "type": "STRING", "default": "fifth", "help": "The gear",
        "guard": "OWN_FAST", "file": "CMakeLists.txt", "line": 9,
    });
    assert_eq!(listed["options"][1], gear);
}

#[test]
fn says_what_it_cannot_read_and_goes_on() {
    let desk = Desk::new();
    desk.write("odd/CMakeLists.txt", "option(BEFORE \"\" ON)\n12 | stray text\noption(AFTER \"a | b\" ON)\n");
    let listed = desk.gpack("options odd --format json").exits(0).json();
    assert_eq!(column(&listed["options"], "name"), ["BEFORE", "AFTER"]);
    assert_eq!(listed["unreadable"][0], json!({"file": "CMakeLists.txt", "line": 2}));
    desk.gpack("options odd --format markdown").says(r"| AFTER | BOOL | ON | a \| b");
}

#[test]
fn shows_what_changed_between_releases() {
    let desk = Desk::new();
    desk.sh("cp -r kiln old");
    desk.replace("kiln/CMakeLists.txt", "option(KILN_NET ", "option(KILN_REMOTE ");
    desk.replace("kiln/CMakeLists.txt", "machine\" ON)", "machine\" OFF)\noption(KILN_NEW \"New\" ON)");
    desk.replace("kiln/CMakeLists.txt", "set(KILN_MOTTO", "# set(KILN_MOTTO");
    let drift = desk.gpack("options kiln --diff old --format json").exits(0).json();
    assert_eq!([column(&drift["added"], "name"), column(&drift["removed"], "name")], [["KILN_NEW"], ["KILN_MOTTO"]]);
    assert_eq!(
        (&drift["renamed"][0]["new"]["name"], &drift["changed"][0]["new"]["default"]),
        (&json!("KILN_REMOTE"), &json!("OFF"))
    );
}
