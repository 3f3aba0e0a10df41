[(function_item) (function_signature_item)] @definition.function
[(struct_item) (union_item)] @definition.struct
(enum_item) @definition.enum
(trait_item) @definition.trait
(type_item) @definition.type
[(const_item) (static_item)] @definition.variable
(macro_definition) @definition.macro
(impl_item) @scope.type
(mod_item body: (_)) @scope.namespace

(use_declaration argument: (_) @import @unread)
[(mod_item !body) (extern_crate_declaration)] @import @unread
(impl_item type: [
  (type_identifier) @import
  (scoped_type_identifier) @import
  (generic_type type: (_) @import)])

((attribute_item) @test (#match? @test "^#\\[\\s*(\\w+::)*(rs)?test\\b"))
((line_comment) @test (#match? @test "^//[/!]\\s*```(rust)?\\s*$"))
((macro_invocation (token_tree) @test) (#match? @test "#\\[test\\]"))

(impl_item trait: (_) @bases)
(trait_item bounds: (_) @bases)
[(identifier) (type_identifier) (field_identifier)] @name
