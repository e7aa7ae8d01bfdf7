//! A licence expression, kept in the one form that both DEP-5 and SPDX can write.

use std::collections::BTreeSet;
use std::fmt;

use spdx::expression::{ExprNode, ExpressionReq, Operator};
use spdx::{Expression, ParseMode};

/// Longer expressions are not notices but lists of some other kind.
const MAX_TERMS: usize = 12;

/// How the identifier of a licence begins that SPDX does not list.
pub const UNLISTED: &str = "LicenseRef-";

/// Every clause must be met, by one of its alternatives. An alternative is `ID` or `ID WITH EXCEPTION`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct License {
    pub clauses: BTreeSet<BTreeSet<String>>,
}

impl License {
    pub fn single(id: &str) -> Self {
        Self { clauses: BTreeSet::from([BTreeSet::from([id.to_owned()])]) }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let canonical = Expression::canonicalize(text).ok().flatten();
        let expression = Expression::parse_mode(canonical.as_deref().unwrap_or(text), ParseMode::LAX).ok()?;
        let is_named =
            |term: &ExpressionReq| term.req.license.id().is_some() || term.req.to_string().starts_with(UNLISTED);
        if expression.requirements().count() > MAX_TERMS || !expression.requirements().all(is_named) {
            return None;
        }
        let mut stack = Vec::new();
        for node in expression.iter() {
            let next = match node {
                ExprNode::Req(term) => Self::single(&term.req.to_string()),
                ExprNode::Op(Operator::And) => Self::and(&stack.pop()?, &stack.pop()?),
                ExprNode::Op(Operator::Or) => Self::or(&stack.pop()?, &stack.pop()?),
            };
            stack.push(next);
        }
        stack.pop()
    }

    pub fn and(&self, other: &Self) -> Self {
        Self { clauses: &self.clauses | &other.clauses }
    }

    pub fn or(&self, other: &Self) -> Self {
        Self { clauses: self.clauses.iter().flat_map(|a| other.clauses.iter().map(move |b| a | b)).collect() }
    }

    /// Each alternative once.
    pub fn terms(&self) -> Vec<&str> {
        self.clauses.iter().flatten().map(String::as_str).collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub fn unlisted_terms(&self) -> impl Iterator<Item = &str> {
        self.terms().into_iter().filter(|term| term.starts_with(UNLISTED))
    }
}

/// Writes SPDX.
impl fmt::Display for License {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let clause = |clause: &BTreeSet<String>| {
            let text = clause.iter().cloned().collect::<Vec<_>>().join(" OR ");
            if clause.len() > 1 && self.clauses.len() > 1 { format!("({text})") } else { text }
        };
        f.write_str(&self.clauses.iter().map(clause).collect::<Vec<_>>().join(" AND "))
    }
}
