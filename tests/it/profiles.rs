use gpack::profile::Loaded;

use crate::support::Desk;

#[test]
fn a_misspelling_gets_its_line_and_a_suggestion() {
    let desk = Desk::new();
    desk.write("key.yaml", "name: kiln\nfeatures:\n  net:\n    optons: {KILN_NET: ON}\n");
    desk.gpack("plan key.yaml --source kiln")
        .exits(2)
        .says("key.yaml:4: unknown key `optons`; did you mean `options`?");
    desk.write("feature.yaml", "extends: profiles/kiln.yaml\nfeatures:\n  zipp: {default: false}\n");
    desk.gpack("plan feature.yaml --source kiln").exits(2).says("feature.yaml:3:").says("did you mean `zip`?");
    desk.write("needs.yaml", "extends: profiles/kiln.yaml\n\ndependencies: [vulcan]\n");
    desk.gpack("plan needs.yaml --source kiln")
        .exits(2)
        .says("needs.yaml:3: unknown dependency `vulcan`; did you mean `vulkan`?");
    desk.kiln("plan", "--with nett").exits(2).says("did you mean `net`?");
    desk.kiln("plan", "--distro fedorra").exits(2).says("did you mean `fedora`?");
}

#[test]
fn values_arrive_as_typed_however_the_file_was_saved() {
    let desk = Desk::new();
    desk.write(
        "typed.yaml",
        "\u{feff}extends: GGML\r\n\r\noptions: {A: ON, B: true, C: 86, D: 1.10, E: 010, GGML_NATIVE: no}\r\n",
    );
    let profile = Loaded::named(desk.path("typed.yaml").to_str().unwrap()).unwrap().profile;
    let values =
        ["A", "B", "C", "D", "E", "GGML_NATIVE", "GGML_BACKEND_DL"].map(|name| profile.options[name].0.as_str());
    assert_eq!(values, ["ON", "true", "86", "1.10", "010", "no", "ON"]);
}

#[test]
fn unusable_profiles_are_refused_with_the_cause() {
    let desk = Desk::new();
    desk.write("later.yaml", "format: 2\nnovelty: 1\n");
    desk.gpack("plan later.yaml").exits(2).says("upgrade gpack");
    desk.write("loop.yaml", "extends: loop.yaml\n");
    desk.gpack("plan loop.yaml").exits(2).says("extends itself");
    desk.write("huge.yaml", "# filler\n".repeat(200_000));
    desk.gpack("plan huge.yaml").exits(2).says("larger than the limit of 1 MiB");
}

#[test]
fn a_release_too_old_for_plugins_is_refused() {
    let desk = Desk::new();
    desk.write("old/CMakeLists.txt", "project(ggml VERSION 0.1)\n");
    desk.write("old/src/CMakeLists.txt", "add_library(ggml ggml.c)\n");
    desk.gpack("plan ./old").exits(2).says("using the built-in profile ggml").says("too old for plugins");
}

#[test]
fn the_built_in_profiles_share_their_features() {
    for name in gpack::embedded::project_names() {
        let mut loaded = Loaded::named(name).unwrap();
        for bundle in loaded.profile.bundles.clone() {
            loaded.absorb(Loaded::named(&bundle.profile.unwrap()).unwrap(), &bundle.directory).unwrap();
            assert!(loaded.profile.features.contains_key(&bundle.replaced_by.unwrap()));
        }
        let defaults = ["cpu-variants", "blas", "rpc", "vulkan", "cuda", "hip", "opencl"]
            .map(|feature| loaded.profile.features[feature].default == Some(true));
        assert_eq!(defaults, [true, true, true, true, false, false, false], "{name}");
    }
}
