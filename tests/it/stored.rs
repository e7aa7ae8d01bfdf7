//! What earlier releases stored must open whole. The samples are never to be written again.

use crate::support::Desk;

#[test]
fn format_1_of_the_record_the_profile_and_the_abi_baseline_opens() {
    let desk = Desk::new();
    let record = gpack::record::Record::read(&desk.path("stored/1/kiln.gpack.json")).unwrap();
    let parsed = |bytes: &[u8]| serde_json::from_slice::<serde_json::Value>(bytes).unwrap();
    assert_eq!(parsed(&record.to_content().unwrap().bytes), parsed(desk.read("stored/1/kiln.gpack.json").as_bytes()));

    desk.sh("cd stored/1; cp ../../profiles/no-cwd.patch .");
    desk.replace("stored/1/kiln.spec", "%check\n", "%check\necho mine\n");
    desk.gpack("update stored/1 --from kiln --to kiln --upstream-version 1.3.0").exits(0);
    let spec = desk.read("stored/1/kiln.spec");
    assert!(
        spec.contains("echo mine") && spec.contains("-DKILN_MOTTO=stored") && spec.contains("Version:        1.3.0")
    );

    desk.replace("stored/1/kiln.gpack-abi.json", "\"kiln_load\"", "\"kiln_gone\"");
    desk.kiln("build", "--distro fedora --without zip --no-lint --out stored/1")
        .exits(1)
        .says("no longer has kiln_gone");
}

#[test]
fn what_a_build_has_installed_unforeseen_opens() {
    let stored = serde_json::json!({
        "forecast": "0123",
        "files": {
            "/usr/bin/a": "program", "/usr/bin/b": {"script": {"interpreter": "sh", "is-through-env": true}},
            "/usr/lib/a.a": "compiled", "/usr/lib/a.hsaco": "device-code", "/usr/lib/a.so": "linker-name",
            "/usr/lib/a.so.1": {"library": {"soname": "a.so.1"}}, "/usr/lib/b.so": "plugin",
            "/usr/lib/c.so": {"plugin-link": {"soname": "a.so.1"}},
            "/usr/share/a": "directory", "/usr/share/b": "other", "/usr/share/c": null,
        },
        "moves": {"/usr/data": "/usr/share/kiln"},
    });
    let opened: gpack::plan::Unforeseen = serde_json::from_value(stored.clone()).unwrap();
    assert_eq!(serde_json::to_value(opened).unwrap(), stored);
}
