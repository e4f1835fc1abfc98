//! The reserved words of C and C++, by the part that they play in a declaration.

/// `matches!` for a list of bare words. Every token is asked, so a search through a string would be too slow.
macro_rules! is_among {
    ($word:ident: $($known:ident)+) => {
        matches!($word, $(stringify!($known))|+)
    };
}

/// Names a type by itself.
pub(super) fn is_type_word(word: &str) -> bool {
    is_among! { word:
        void char short int long float double signed unsigned bool _Bool auto wchar_t __int128 __int64
    }
}

/// May stand beside a type.
pub(super) fn is_specifier(word: &str) -> bool {
    is_among! { word:
        const volatile static extern inline typedef register virtual explicit friend mutable constexpr consteval
        constinit thread_local typename
    }
}

pub(super) fn is_tag_word(word: &str) -> bool {
    matches!(word, "struct" | "class" | "union" | "enum")
}

/// Starts a statement or an expression, or qualifies a declarator.
fn is_other_keyword(word: &str) -> bool {
    is_among! { word:
        if else for while do switch case default return goto break continue sizeof typeof decltype operator noexcept
        __attribute__
    }
}

pub(super) fn is_keyword(word: &str) -> bool {
    is_type_word(word) || is_specifier(word) || (is_tag_word(word) && word != "class") || is_other_keyword(word)
}

/// Reserved in C++ only.
pub(super) fn is_cpp_keyword(word: &str) -> bool {
    is_among! { word:
        class namespace template using public protected private new delete this throw try catch requires concept
        static_assert co_await co_return co_yield alignof and or not export
    }
}
