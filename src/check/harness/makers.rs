//! Has the project's own functions make the smoke test's arguments.

use crate::base::{model::Place, words::identifiers};
use crate::check::program::Subject;
use crate::index;
use crate::index::query::makers::Lifecycle;
use crate::lang::native::{Invocation, Parameter, Receiver, Shape};

/// How a maker hands over what it makes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Delivery {
    Returns,
    /// It fills what the parameter at this place points to.
    Fills(usize),
    /// It stores a pointer through the parameter at this place.
    Stores(usize),
}

pub(super) struct Maker {
    /// The place of the subject's parameter that it is for.
    pub parameter: usize,
    pub invocation: Invocation,
    pub delivery: Delivery,
    /// The header that declares it, unless the tests have that already.
    pub header: Option<String>,
}

/// How many stars a type has, if it is made from the named one.
fn stars(written: &str, type_name: &str) -> Option<usize> {
    identifiers(written).any(|name| name == type_name).then(|| written.matches('*').count())
}

fn delivery(maker: &Invocation, type_name: &str, wanted: usize) -> Option<Delivery> {
    let taking = |count| maker.parameters.iter().position(|it| stars(&it.type_name, type_name) == Some(count));
    let returns = (stars(&maker.returns, type_name) == Some(wanted)).then_some(Delivery::Returns);
    returns.or(taking(wanted + 1).map(Delivery::Stores)).or(taking(wanted).map(Delivery::Fills))
}

/// The least demanding maker that a test can call, for each parameter that points to a type with one.
pub(super) fn choose(subject: &Subject, parameters: &[Parameter], lifecycles: &[Lifecycle], cpp: bool) -> Vec<Maker> {
    let choose = |(at, parameter): (usize, &Parameter)| {
        let (lifecycle, wanted) =
            lifecycles.iter().find_map(|it| Some((it, stars(&parameter.type_name, &it.type_name)?)))?;
        let usable = |place: &Place| {
            let function = index::function_at(subject.languages, place)?;
            let compilation = subject.languages.of(function).compilation(function)?;
            let invocation = subject.native.invocation(function).filter(|it| matches!(it.receiver, Receiver::None))?;
            // C++ has constructors for the rest, and the types of a maker's parameters may be out of scope.
            let is_callable = if cpp { invocation.parameters.is_empty() } else { !compilation.is_cpp() };
            let delivery = delivery(&invocation, &lifecycle.type_name, wanted).filter(|_| is_callable)?;
            let header = compilation.header.filter(|header| !subject.native.includes(subject.function, header));
            Some(Maker { parameter: at, invocation, delivery, header: header.filter(|it| !it.contains(['"', '\n'])) })
        };
        let makers = lifecycle.makers.iter().filter(|_| parameter.shape == Shape::Pointer && wanted <= 1);
        // Made-up pointers are what makers crash on.
        let pointers = |maker: &Maker| {
            let parameters =
                maker.invocation.parameters.iter().filter(|it| !matches!(it.shape, Shape::Number | Shape::Text));
            parameters.count().saturating_sub((maker.delivery != Delivery::Returns).into())
        };
        makers.filter_map(usable).min_by_key(pointers)
    };
    parameters.iter().enumerate().filter_map(choose).collect()
}
