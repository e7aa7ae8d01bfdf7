//! Works out which of the things that a failed configure did not find it failed for.

use anyhow::Result;

use super::{Attempt, Learner};
use crate::cmake::listing::Place;
use crate::deps::{Lookup, Reached};
use crate::profile::Sought;
use crate::recipe::Recipe;
use crate::text;

/// An error that names nothing is put down to one of this many searches before it.
const SUSPECTS: usize = 4;

/// CMake's errors, without the rest of its output.
pub fn errors(output: &str) -> String {
    let indented = |block: &str| {
        let (first, rest) = block.split_once('\n').unwrap_or((block, ""));
        let rest =
            rest.lines().take_while(|line| line.is_empty() || line.starts_with([' ', 'P']) || !line.contains(' '));
        format!("{first} {}", rest.collect::<Vec<_>>().join(" "))
    };
    text::one_line(&output.split("CMake Error").skip(1).map(indented).collect::<Vec<_>>().join(" "))
}

/// Whether an error names a search's variable, or what it is for, as `Foo::Bar` does `FooBar`.
pub fn names(error: &str, lookup: &Lookup, is_part: bool) -> bool {
    let words = error.split(|c: char| !c.is_alphanumeric() && !"_:-.+".contains(c));
    let is_about = |word: &str| {
        let is_thing = |name: &String| {
            [word, word.split("::").next().unwrap_or(word), word.trim_end_matches("_FOUND")]
                .map(text::letters)
                .contains(&text::letters(name))
        };
        lookup.variable.as_deref() == Some(word) || (!is_part && lookup.names.iter().any(is_thing))
    };
    words.map(|word| word.trim_matches(['.', ':'])).filter(|word| !word.is_empty()).any(is_about)
}

impl Learner<'_> {
    /// The error, with the conditions around its line and around the options that it names.
    fn with_conditions(&self, error: &str) -> String {
        let of_word = |word: &str| {
            let place = word
                .rsplit_once(':')
                .and_then(|(file, line)| Some(Place { file: file.to_owned(), line: line.parse().ok()? }));
            let own = place.and_then(|place| self.upstream.listing.guards_of(&[place]).pop());
            own.or_else(|| self.upstream.declared.get(word)?.guard.clone())
        };
        let conditions: Vec<String> = error.split([' ', ',']).filter_map(of_word).collect();
        format!("{error} {}", conditions.join(" "))
    }

    /// Returns whether there is anything left to try. `has_changed` says that the recipe is already another.
    pub(super) fn end_failure(
        &mut self,
        recipe: &mut Recipe,
        attempt: &Attempt,
        reached: &[Reached],
        error: &str,
        mut has_changed: bool,
    ) -> Result<bool> {
        let told = self.with_conditions(error);
        let is_culprit =
            |search: &&Reached| !search.is_met && (search.lookup.required || names(&told, &search.lookup, false));
        let parts = reached.iter().filter(|search| search.is_met).flat_map(Reached::unmet_parts);
        let culprits: Vec<&Reached> = reached
            .iter()
            .filter(is_culprit)
            .chain(parts.filter(|part| part.lookup.required || names(&told, &part.lookup, true)))
            .collect();
        for search in &culprits {
            has_changed |= self.supplier.supply(recipe, search)?;
        }
        for (kind, name) in
            super::missed_in(&attempt.output).into_iter().filter(|(kind, _)| *kind == Sought::PythonModule)
        {
            has_changed |= self.supplier.supply(recipe, &Reached::unmet(kind, &name))?;
        }
        let asks_for_hipcc = error.contains("hipcc") && error.to_lowercase().contains("compiler");
        if has_changed
            || (asks_for_hipcc && self.supplier.compile_with_hip(recipe)?)
            || self.avoid_downloads(recipe, attempt, reached)?
        {
            return Ok(true);
        }
        if let Some(search) = culprits.last() {
            let reason = format!(
                "it needs {}, and gpack finds none that suits in {}",
                search.lookup.names[0],
                recipe.target.label()
            );
            if recipe.avoid(&search.lookup.guards, self.upstream.declared, &reason) {
                return Ok(true);
            }
        }
        for search in reached.iter().rev().filter(|search| !search.is_met || search.lookup.required).take(SUSPECTS) {
            let before = recipe.clone();
            let is_untried = self.tried.insert(format!("{} {error}", search.lookup.names[0]));
            let is_heavy = crate::toolchain::all()?.contains_key(&self.supplier.table.feature_name(&search.lookup));
            if is_untried && !is_heavy && self.supplier.supply(recipe, search)? {
                self.before_trial = Some((before, Some(error.to_owned())));
                return Ok(true);
            }
        }
        Ok(false)
    }
}
