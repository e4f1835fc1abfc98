//! The functions that make, change and destroy values of a type, judged by the names and signatures in the index.

use std::cmp::Reverse;

use crate::base::words::{identifiers, listed, words};
use crate::base::{error::Result, model::Place};
use crate::index::Analyser;
use crate::lang::{self, Access};
use crate::store::Head;

const MAKING: &str = "new init initialize initialise create open alloc allocate make build construct setup prepare";
const DESTROYING: &str = "free uninit uninitialize deinit destroy destruct delete close release cleanup dispose \
    dealloc deallocate teardown fini finalize";
const ENDING: &str = "end done finish term terminate shutdown unref";

const MAX_MAKERS: usize = 4;
const MAX_DESTROYERS: usize = 2;
const MAX_OPERATIONS: usize = 12;

/// Puts a static function behind all that a test can call through a header.
const HIDDEN_DOUBT: u32 = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Maker,
    Destroyer,
    Operation,
}

/// One of the project's types, and the parameters that have it.
pub(crate) struct ArgumentType {
    pub names: Vec<String>,
    pub type_name: String,
}

/// The functions that seem to make and destroy values of one type, the likeliest first.
#[derive(Debug, serde::Serialize)]
pub(crate) struct Lifecycle {
    pub type_name: String,
    pub makers: Vec<Place>,
    pub destroyers: Vec<Place>,
}

fn is_of(type_text: &Option<String>, name: &str) -> bool {
    type_text.as_deref().is_some_and(|text| identifiers(text).any(|it| it == name))
}

/// What a function's name says that it does with a type.
#[derive(Clone, Copy)]
pub(crate) struct Naming {
    pub makes: bool,
    pub destroys: bool,
    /// It has a verb that means destroying only if the body frees something.
    pub ends: bool,
    /// How many of its words are neither such a verb nor the type's.
    /// `ListNodeFree(List *)` frees something else than `ListFree(List *)` does.
    pub strays: u32,
    /// Whether such a word follows the verb or the type's name, where it is no mere prefix.
    pub names_part: bool,
    pub names_type: bool,
}

impl Naming {
    pub fn of(function: &str, type_name: &str) -> Self {
        let (name, own) = (words(function), words(type_name));
        let is_own = |word: &str| own.iter().any(|own| own == word || word.len() >= 3 && own.starts_with(word));
        // A verb may run into its object, as in `newlist` and `gzopen`.
        let objects = |word: &str, verbs: &str| -> Vec<String> {
            let object = |verb| word.strip_prefix(verb).or(word.strip_suffix(verb).filter(|it| is_own(it)));
            verbs.split_ascii_whitespace().filter_map(object).map(Into::into).collect()
        };
        let says = |verbs| name.iter().any(|word| !own.contains(word) && !objects(word, verbs).is_empty());
        let is_stray = |word: &&String| {
            let mut readings = [MAKING, DESTROYING, ENDING].into_iter().flat_map(|verbs| objects(word, verbs));
            let is_version = |object: &str| object.bytes().all(|byte| byte.is_ascii_digit());
            !own.contains(word) && !readings.any(|object| is_version(&object) || is_own(&object))
        };
        Self {
            makes: says(MAKING),
            destroys: says(DESTROYING),
            ends: name.iter().any(|word| listed(ENDING, word)),
            strays: name.iter().filter(is_stray).count() as u32,
            names_part: name.iter().skip_while(is_stray).any(|word| is_stray(&word)),
            names_type: own.iter().all(|word| name.contains(word)),
        }
    }
}

/// What a function does for a type, and how doubtful that is.
fn role(head: &Head, type_name: &str) -> Option<(Role, u32)> {
    let Naming { makes, destroys, strays, names_type, .. } = Naming::of(&head.place.name, type_name);
    let params = &head.signature.params;
    let written = params.iter().filter(|param| is_of(&param.type_name, type_name)).flat_map(|param| &param.type_name);
    let taken: Vec<_> = written.map(|type_text| lang::passing(&head.place.file, type_text)).collect();
    let writes = taken.iter().any(|passing| !passing.is_read_only);
    let puts_out = taken.iter().any(|passing| passing.is_output);
    let is_member = head.class.as_deref() == Some(type_name);
    let needs_object = head.class.is_some() && !head.is_static;
    let returns = is_of(&head.signature.return_type, type_name) && taken.is_empty() && !(is_member && needs_object);
    match () {
        _ if head.is_constructor => is_member.then_some((Role::Maker, u32::from(!taken.is_empty()))),
        _ if head.is_destructor => is_member.then_some((Role::Destroyer, 0)),
        _ if destroys && writes && params.len() <= 2 && !needs_object => Some((Role::Destroyer, strays)),
        _ if makes && (returns || puts_out) => Some((Role::Maker, strays.min(1) + u32::from(needs_object))),
        _ if makes && writes && !needs_object && strays <= u32::from(names_type) => Some((Role::Maker, 2 * strays)),
        _ if returns || puts_out => Some((Role::Maker, 3 + strays)),
        _ if !is_member && params.first().is_some_and(|first| is_of(&first.type_name, type_name)) => {
            Some((Role::Operation, u32::from(needs_object) + u32::from(!names_type)))
        }
        _ => None,
    }
}

/// The project's types among those of the object and the parameters.
pub(crate) fn argument_types(analyser: &Analyser, head: &Head) -> Result<Vec<ArgumentType>> {
    let object = head.class.as_deref().filter(|_| !head.is_static && !head.is_constructor).map(|class| ("this", class));
    let params = head.signature.params.iter();
    let params = params.filter_map(|it| Some((it.name.as_deref().unwrap_or("_"), it.type_name.as_deref()?)));
    let mut arguments: Vec<ArgumentType> = Vec::new();
    for (name, type_text) in object.into_iter().chain(params) {
        for type_name in identifiers(type_text).rev() {
            if let Some(known) = arguments.iter_mut().find(|known| known.type_name == type_name) {
                known.names.push(name.into());
            } else if analyser.store.is_compound_type(type_name)? {
                arguments.push(ArgumentType { names: vec![name.into()], type_name: type_name.into() });
            } else {
                continue;
            }
            break;
        }
    }
    Ok(arguments)
}

/// The functions that a test can call on a type, best first for each role, with each one's place in that order.
pub(crate) fn helpers(analyser: &Analyser, function: &Place, type_name: &str) -> Result<Vec<(Role, u32, Head)>> {
    let (is_callable, mut found) = (analyser.access(function)?.is_callable(), Vec::new());
    for head in analyser.store.heads_mentioning(type_name)? {
        let Some((role, doubt)) = role(&head, type_name).filter(|_| head.place != *function) else { continue };
        let (access, is_beside) = (analyser.access(&head.place)?, head.place.file == function.file);
        if access.is_callable() && !analyser.is_test(&head.place)? || head.is_constructor && is_beside {
            found.push((role, doubt, head));
        } else if is_beside
            && matches!(access, Access::Static | Access::Undeclared)
            && !(is_callable && role == Role::Operation)
        {
            // A test that is compiled with the file can call it, which a test of a static function must be anyway.
            found.push((role, doubt + if is_callable { HIDDEN_DOUBT } else { 0 }, head));
        }
    }
    found.sort_by_key(|(role, doubt, head)| {
        let params = if *role == Role::Operation { 0 } else { head.signature.params.len() };
        (*doubt, params, Reverse(head.caller_count))
    });
    let best = |(role, most): (Role, usize)| {
        let of_role = found.iter().filter(move |it| it.0 == role);
        let least = of_role.clone().next().map_or(0, |best| best.1);
        let likely = of_role.filter(move |it| role == Role::Operation || it.1 <= least + 1).take(most);
        (0..).zip(likely).map(move |(at, it)| (role, at, it.2.clone()))
    };
    let roles = [(Role::Maker, MAX_MAKERS), (Role::Destroyer, MAX_DESTROYERS), (Role::Operation, MAX_OPERATIONS)];
    Ok(roles.into_iter().flat_map(best).collect())
}

/// The makers and destroyers alone, for each type among the function's arguments.
pub(crate) fn lifecycles(analyser: &Analyser, function: &Place) -> Result<Vec<Lifecycle>> {
    let Some(head) = analyser.store.head(function.function_id)? else { return Ok(Vec::new()) };
    let lifecycle = |ArgumentType { type_name, .. }| {
        let mut helpers = helpers(analyser, function, &type_name)?;
        helpers.retain(|it| it.2.is_constructor || analyser.access(&it.2.place).is_ok_and(Access::is_callable));
        let with = |role| helpers.iter().filter(|it| it.0 == role).map(|it| it.2.place.clone()).collect();
        Ok(Lifecycle { makers: with(Role::Maker), destroyers: with(Role::Destroyer), type_name })
    };
    argument_types(analyser, &head)?.into_iter().map(lifecycle).collect()
}
