//! The one line that gpack makes of what upstream says of itself.

use gpack::recipe::summary;

fn summary_of(told: &str) -> String {
    summary::of([told.to_owned()].iter(), "anvil")
}

#[test]
fn it_does_not_start_with_the_name() {
    for opening in ["ANVIL stands for A Numeric VIse Library, a", "Anvil: a", "anvil - the"] {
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
        "1. What it is\r\n2. How to build it\r\n\r\nRelease date: 3 May of the year 2026\r\n\r\n$ cmake -B build -G Ninja\r\n\r\n\
         A __grip__ for the hottest of `numbers <https://example.org>`_.\r\n",
    );
    desk.gpack("init tongs-1.0").exits(0).says("summary: grip for the hottest of numbers\n");
}
