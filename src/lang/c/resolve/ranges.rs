//! What a range-for calls, and the elements that it gives.

use super::super::ir::Reference;
use super::types::{Sort, Ty};
use super::{evaluate::Evaluation, library};

impl<'w> Evaluation<'_, 'w> {
    /// What a range-for over `range` gives. Its calls are noted at `at`.
    pub fn element(&mut self, at: usize, range: &Ty<'w>) -> Ty<'w> {
        if let Some(known) = self.elements.get(&at) {
            return known.clone();
        }
        let element = self.element_of(at, range);
        self.elements.insert(at, element.clone());
        element
    }

    fn element_of(&mut self, at: usize, range: &Ty<'w>) -> Ty<'w> {
        if range.pointers > 0 {
            return range.clone().pointee();
        }
        // The loop gives each of these a name, so none is a temporary.
        let named = |ty: Ty<'w>| Ty { is_temporary: false, reference: Reference::Lvalue, ..ty };
        if let Some(iterator) = library::iterator_of(range).map(named) {
            return self.iterate(at, [iterator.clone(), iterator]);
        }
        let Some(class) = range.class() else {
            return library::element(range)
                .unwrap_or_else(|| if matches!(range.sort, Sort::Dependent) { range.clone() } else { Ty::default() });
        };
        let range = named(range.clone());
        let Some(iterator) = self.range_end(at, &range, "begin").map(|it| named(it.decayed())) else {
            return self
                .resolver
                .library_base(&class)
                .and_then(|base| library::element(&base.part_of(&range)))
                .unwrap_or_default();
        };
        let end = named(self.range_end(at, &range, "end").unwrap_or_default().decayed());
        self.iterate(at, [iterator, end])
    }

    /// What going from an iterator to an end gives.
    fn iterate(&mut self, at: usize, operands: [Ty<'w>; 2]) -> Ty<'w> {
        let iterator = &operands[0];
        if iterator.class().is_none() {
            return library::held(iterator).unwrap_or_else(|| iterator.clone().pointee());
        }
        self.overloaded_operator(at, "!=".into(), &operands);
        self.overloaded_operator(at, "++".into(), &operands[..1]);
        self.overloaded_operator(at, "*".into(), &operands[..1]).unwrap_or_default()
    }

    /// Calls a range's `begin` or `end`, which may be a function of its namespace.
    fn range_end(&mut self, at: usize, range: &Ty<'w>, name: &str) -> Option<Ty<'w>> {
        self.implied_call(at, range, name, &[]).or_else(|| {
            let operands = std::slice::from_ref(range);
            self.call_operator(at, &self.resolver.by_arguments(name.into(), operands, &[]), operands)
        })
    }
}
