//! The one line that gpack makes of what upstream says of itself.

use gpack::recipe::about::summary;

fn summary_of(told: &str) -> String {
    summary::of([told.to_owned()].iter(), "anvil")
}

#[test]
fn it_does_not_start_with_the_name() {
    for opening in ["ANVIL stands for A Numeric VIse Library, a", "Anvil: a", "libanvil: a", "anvil - the"] {
        assert_eq!(summary_of(&format!("{opening} hammer for very hard numbers.")), "hammer for very hard numbers");
    }
}

#[test]
fn it_has_no_stray_word_or_bracket() {
    assert_eq!(summary_of("The aim of Anvil is to flatten hard numbers."), "flatten hard numbers");
    assert_eq!(summary_of("Anvil (Numeric Vise Library)"), "Numeric Vise Library");
}

#[test]
fn it_is_cut_after_its_subject() {
    let told = "A reference implementation of the numeric vise interchange standard for smithies.";
    assert_eq!(summary_of(told), "reference implementation of the numeric vise interchange");
    let told = "Anvil helps you quickly flatten hard and brittle numbers of any size in modern C++";
    assert_eq!(summary_of(told), "software to flatten hard and brittle numbers of any size");
    let told =
        "Anvil is a set of dependency-free tools to assist in the forging and cooling of hard and brittle numbers.";
    assert_eq!(summary_of(told), "tools for hard and brittle numbers");
    let told = "Anvil is a library of mathematical, metal processing and cooling classes and functions for smiths.";
    assert_eq!(summary_of(told), "library of mathematical and metal processing");
    let told = "Anvil implements thin local interfaces between Tongs and the common libraries for hammering numbers.";
    assert!(!summary_of(told).ends_with("between Tongs"));
}

#[test]
fn it_says_what_the_project_is_and_not_what_it_does_or_is_called() {
    assert_eq!(summary_of("This software tests GPU memory for errors."), "software that tests GPU memory for errors");
    assert_eq!(summary_of("Anvil is designed to flatten numbers."), "software designed to flatten numbers");
    assert_eq!(
        summary_of("Anvil stands for A Numeric VIse Library. It is a hammer for numbers."),
        "hammer for numbers"
    );
}

#[test]
fn it_passes_over_contents_dates_and_commands_in_a_readme() {
    let desk = crate::mending::tongs(crate::mending::INSTALL);
    desk.write(
        "tongs-1.0/README",
        "Release date: 2 May 2026\r\n====\r\n\r\n1. What it is\r\n2. How to build it\r\n\r\nRelease date: 3 May of the year 2026\r\n\r\n$ cmake -B build -G Ninja\r\n\r\n\
         A __grip__ for the hottest of `numbers <https://example.org>`_.\r\n",
    );
    desk.gpack("init tongs-1.0").exits(0).says("summary: grip for the hottest of numbers\n");
}

#[test]
fn it_loses_adjectives_before_it_loses_what_the_project_is_for() {
    for (told, summary) in [
        (
            "A kit for creating high-throughput, purpose-built number vises on the anvils of smiths.",
            "kit for creating number vises on the anvils of smiths",
        ),
        (
            "A single-threaded, synchronous implementation of the numeric vise standard.",
            "implementation of the numeric vise standard",
        ),
        (
            "A packed format for representing multidimensional hard and soft numbers.",
            "packed format for multidimensional hard and soft numbers",
        ),
        (
            "A number flattening library for anvils, vises, and other things in a smithy.",
            "number flattening library for anvils and vises",
        ),
        (
            "A library for vises that simplifies working with numbers and other hard things.",
            "library for vises that simplifies working with numbers",
        ),
    ] {
        assert_eq!(summary_of(told), summary);
    }
}

#[test]
fn a_description_speaks_of_no_repository_licence_or_list() {
    let desk = crate::mending::tongs(crate::mending::INSTALL);
    desk.write(
        "tongs-1.0/README",
        "This is release 1.0 of our work. See the news for what has changed.\n\n\
         This repo contains the source code for a grip on hot numbers. It is licensed under the MIT license. Tongs can\n- hold\n",
    );
    desk.gpack("init tongs-1.0").exits(0).says("description: >-\n  This project provides a grip on hot numbers.\n");
}

#[test]
fn a_readme_that_only_points_elsewhere_gives_a_plain_text_and_a_note() {
    let desk = crate::mending::tongs(crate::mending::INSTALL);
    desk.write("tongs-1.0/README", "Welcome to our page! The web site is at: https://example.org/tongs\n");
    desk.gpack("init tongs-1.0").exits(0).says("summary: Software of the tongs project\n").says("no sentence on what");
}

#[test]
fn the_project_that_it_was_forked_from_is_not_its_homepage() {
    let desk = crate::mending::tongs(crate::mending::INSTALL);
    desk.append(
        "tongs-1.0/README",
        "\nIt is a fork of https://github.com/elders/tongs.\n\nReport faults at https://github.com/smiths/tongs/issues\n",
    );
    desk.gpack("init tongs-1.0").exits(0).says("homepage: https://github.com/smiths/tongs\n");

    let readme = "<!--\nWritten for the guild by its own members.\n\nKeep the lines of this file short.\n-->\n\n\
                  Newer forks: [heirs/tongs](https://github.com/heirs/tongs)\n\nTongs is a library for holding hot numbers.\n";
    desk.write("tongs-1.0/README", readme);
    let profile = desk.gpack("init tongs-1.0").exits(0).says("summary: library for holding hot numbers\n").out;
    assert!(!profile.contains("heirs"), "{profile}");

    desk.append(
        "tongs-1.0/README",
        "\nSee https://github.com/rivals/tongs too.\n\n    git clone https://github.com/smiths/tongs.git\n",
    );
    desk.gpack("init tongs-1.0").exits(0).says("homepage: https://github.com/smiths/tongs\n");
}
