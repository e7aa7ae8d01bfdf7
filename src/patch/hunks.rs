//! Places hunks in a text by GNU patch's rules, with offsets but no fuzz.

use super::{Hunk, Sign};

pub fn lines(text: &[u8]) -> Vec<&[u8]> {
    let ends = memchr::memchr_iter(b'\n', text).map(|at| at + 1).chain([text.len()]);
    let lines = ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end)..end]));
    lines.filter(|line| !line.is_empty()).collect()
}

/// The line, counted from 0, where the hunk's old text stands, looking outwards from `guess`.
fn locate(text: &[&[u8]], hunk: &Hunk, guess: isize, earliest: usize) -> Option<usize> {
    let old: Vec<&[u8]> = hunk.old_lines().collect();
    let last = text.len().checked_sub(old.len())?;
    if old.is_empty() {
        return Some(usize::try_from(guess).ok()?.min(last)).filter(|at| *at >= earliest);
    }
    let is_context = |(sign, _): &&(Sign, Vec<u8>)| *sign == Sign::Context;
    let leading = hunk.lines.iter().take_while(is_context).count();
    let trailing = hunk.lines.iter().rev().take_while(is_context).count();
    let fits = |at: &usize| *at + leading >= earliest && *at <= last && text[*at..].starts_with(&old);
    // Context that is short on one side was cut off by that end of the file.
    if leading < trailing && hunk.old_start <= 1 {
        return Some(0).filter(fits);
    }
    if trailing < leading {
        return Some(last).filter(fits);
    }
    let guess = guess.clamp(0, last as isize) as usize;
    (0..=last).flat_map(|distance| [Some(guess + distance), guess.checked_sub(distance)]).flatten().find(fits)
}

/// The text with the hunks applied, or the first hunk that fits nowhere.
pub fn apply<'a>(text: &[u8], hunks: &'a [Hunk]) -> Result<Vec<u8>, &'a Hunk> {
    let input = lines(text);
    let mut output: Vec<&[u8]> = Vec::with_capacity(input.len());
    let (mut copied, mut offset) = (0, 0);
    for hunk in hunks {
        // A hunk with no old lines names the line that it follows.
        let stated = hunk.old_start as isize - isize::from(hunk.old_lines().next().is_some());
        let mut at = locate(&input, hunk, stated + offset, copied).ok_or(hunk)?;
        offset = at as isize - stated;
        for (sign, line) in hunk.lines.iter() {
            if *sign != Sign::Context {
                output.extend(&input[copied..at]);
                copied = at + usize::from(*sign == Sign::Removed);
            }
            match sign {
                Sign::Added => output.push(line),
                _ => at += 1,
            }
        }
    }
    output.extend(&input[copied..]);
    let mut result = Vec::with_capacity(text.len());
    for line in output {
        if result.last().is_some_and(|byte| *byte != b'\n') {
            result.push(b'\n');
        }
        result.extend(line);
    }
    Ok(result)
}

/// What invisible difference keeps a hunk from fitting, if that is all there is.
pub fn blank_difference(text: &[u8], hunk: &Hunk) -> Option<&'static str> {
    let (text, old): (Vec<&[u8]>, Vec<&[u8]>) = (lines(text), hunk.old_lines().collect());
    let is_alike = |window: &&[&[u8]]| window.iter().zip(&old).all(|(a, b)| a.trim_ascii() == b.trim_ascii());
    let found = text.windows(old.len().max(1)).find(is_alike).filter(|found| **found != old[..])?;
    let has_crlf = |lines: &[&[u8]]| lines.iter().any(|line| line.ends_with(b"\r\n"));
    Some(if has_crlf(found) == has_crlf(&old) { "spaces and tabs" } else { "CRLF line ends" })
}
