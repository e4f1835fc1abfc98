//! The words that SQL's dialects keep for themselves, as far as telling a name from a keyword needs.

use std::sync::LazyLock;

use foldhash::HashSet;

pub(super) struct Words(LazyLock<HashSet<&'static str>>);

impl Words {
    pub fn has(&self, key: &str) -> bool {
        self.0.contains(key)
    }
}

macro_rules! words {
    ($($(#[$doc:meta])* $name:ident = $list:literal;)+) => {$(
        $(#[$doc])*
        pub(super) static $name: Words = Words(LazyLock::new(|| $list.split_ascii_whitespace().collect()));
    )+};
}

words! {
    /// Unless it is qualified or quoted, none of these names a table or a routine.
    RESERVED = "all and any array as assert begin between by call case cast check constraint create cross declare \
        default delete distinct do else elseif elsif end except exec execute exists fetch for foreign from full group \
        having if ilike in inner insert intersect interval into is join lateral like limit loop not null of offset on \
        only or order outer over partition perform primary print raise references return returning returns row select \
        set some table then top union unique until update using values when where while with";

    /// Types, kinds of index and parts of clauses. Before parentheses they are no call, unless the project defines one.
    SELDOM_CALLED = "bigint binary bit brin btree character cube datetime2 datetimeoffset decimal double enum float gin \
        gist hash index int integer key list nchar next number numeric nvarchar option query range rollup smallint \
        spgist tinyint varbinary varchar varchar2 conflict operator record try_cast";

    /// The words that an expression or a call can follow.
    BEFORE_EXPRESSION = "all and any apply assert begin between by call case default distinct div do else elseif elsif \
        escape exec execute for from having if ilike immediate in interval is join lateral like limit loop mod next not \
        offset on or perform placing print query regexp return returning reverse rlike select then to until using \
        variadic when where while xor zone array";

    /// The words that end a list of tables.
    AFTER_TABLES = "where group order having limit union except intersect select set into returning window loop for \
        values declare begin if while print exec execute return insert update delete merge option output";

    /// What a statement in a body can start with, where no semicolon need end the one before.
    BODY_STATEMENTS = "alter begin break close commit continue create dbcc deallocate declare delete drop exec execute \
        fetch goto if insert merge open print raiserror return rollback select set throw truncate update waitfor while";

    /// What else a statement of a script can start with.
    SCRIPT_STATEMENTS = "( abort analyze attach backup bulk call check checkpoint cluster comment connect copy define \
        deny desc describe detach disable discard do else enable end exit explain flush grant handler import install \
        kill listen load lock move notify optimize pragma prepare purge quit reassign reconfigure refresh reindex \
        release rename repair replace reset restore revert revoke save savepoint security show start table uninstall \
        unlisten unlock upsert vacuum values with";

    /// The words that are values.
    CONSTANTS = "null true false unknown found current_date current_time current_timestamp current_user session_user \
        localtime localtimestamp sysdate";

    /// What may stand between `CREATE` and the kind of thing.
    MODIFIERS = "or replace alter temp temporary global local private unlogged unique clustered nonclustered \
        columnstore fulltext spatial bitmap materialized recursive virtual foreign constraint editionable \
        noneditionable force no noforce external secure transient";

    /// What MySQL says there with a value.
    OPTIONS = "algorithm definer sql";
}
