//! The node kinds and fields that focal reads, which the C and C++ grammars number differently.

/// Defines an enum whose variants are a grammar's names in camel case, with `Other` for the rest.
macro_rules! grammar_names {
    ($name:ident: $($variant:ident)+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        #[allow(clippy::enum_variant_names, reason = "the names are the grammar's")]
        pub(crate) enum $name { $($variant,)+ Other }

        impl $name {
            pub(super) fn named(name: &str) -> Self {
                let name = name.replace('_', "");
                let known = [$((stringify!($variant), Self::$variant),)+];
                known.iter().find(|known| known.0.eq_ignore_ascii_case(&name)).map_or(Self::Other, |known| known.1)
            }
        }
    };
}

grammar_names! { Kind:
    AbstractArrayDeclarator AbstractFunctionDeclarator AbstractParenthesizedDeclarator AbstractPointerDeclarator
    AbstractReferenceDeclarator AccessSpecifier AliasDeclaration ArgumentList ArrayDeclarator AssignmentExpression
    AttributedDeclarator BaseClassClause BinaryExpression CallExpression CaseStatement CastExpression CatchClause
    CharLiteral ClassSpecifier CommaExpression CompoundLiteralExpression CompoundStatement ConcatenatedString
    ConditionClause ConditionalExpression Declaration Decltype DefaultMethodClause DeleteExpression
    DeleteMethodClause DependentName DependentType DestructorName DoStatement ElseClause EnumSpecifier Enumerator
    EnumeratorList
    ExpressionStatement False FieldDeclaration FieldDeclarationList FieldDesignator FieldExpression FieldIdentifier
    FieldInitializer FieldInitializerList ForRangeLoop ForStatement FriendDeclaration FunctionDeclarator
    FunctionDefinition GotoStatement Identifier IfStatement InitDeclarator InitializerList InitializerPair
    LabeledStatement LambdaCaptureInitializer LambdaExpression LinkageSpecification MacroTypeSpecifier
    NamespaceAliasDefinition NamespaceIdentifier NestedNamespaceSpecifier NewExpression Null NumberLiteral
    OperatorCast OperatorName OptionalParameterDeclaration OptionalTypeParameterDeclaration ParameterDeclaration
    ParameterList ParameterPackExpansion ParenthesizedDeclarator ParenthesizedExpression PlaceholderTypeSpecifier
    PointerDeclarator PointerExpression PointerTypeDeclarator PrimitiveType PureVirtualClause QualifiedIdentifier
    ReferenceDeclarator ReturnStatement SizedTypeSpecifier SizeofExpression StringLiteral StructSpecifier
    StructuredBindingDeclarator SubscriptExpression SwitchStatement TemplateDeclaration TemplateFunction
    TemplateInstantiation TemplateMethod TemplateTemplateParameterDeclaration TemplateType This ThrowStatement
    TrailingReturnType True TypeDefinition TypeDescriptor TypeIdentifier TypeParameterDeclaration UnaryExpression
    UnionSpecifier UpdateExpression UsingDeclaration VariadicDeclarator VariadicParameterDeclaration
    VariadicTypeParameterDeclaration WhileStatement Error
    CoAwaitExpression CoReturnStatement CoYieldStatement GenericExpression UserDefinedLiteral
    ConceptDefinition ConstraintConjunction ConstraintDisjunction RequiresClause
}

grammar_names! { Field:
    Alternative Argument Arguments Body Condition Consequence Declarator DefaultType DefaultValue Designator Field
    Function Index Indices Initializer Left Name Parameters Placement Right Scope Type Value
}
