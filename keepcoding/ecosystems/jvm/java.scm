[(class_declaration) (record_declaration) (enum_declaration)] @definition.class
[(interface_declaration) (annotation_type_declaration)] @definition.interface
[(method_declaration) (constructor_declaration) (compact_constructor_declaration)] @definition.function
[(lambda_expression) (object_creation_expression) (enum_constant) (static_initializer)] @local

; A static import stays readable, because it is the only place where its file names the class.
((import_declaration) @unread (#not-match? @unread "^import\\s+static"))
(package_declaration) @unread

(method_declaration (modifiers (_ name: (_) @test (#match? @test "(^|[.])((Parameterized|Repeated)?Test|TestFactory|TestTemplate)$"))))

[(superclass) (super_interfaces) (extends_interfaces)] @bases
[(identifier) (type_identifier)] @name
(string_fragment) @string
