use super::*;
use crate::LanguageId;

/// `expected` has the tokens of `text`, with a `¦` between each two.
#[track_caller]
fn check(extension: &str, text: &str, expected: &str) {
    let lexicon = Lexicon::new(LanguageId::of_path(format!(".{extension}").as_bytes()).unwrap().language());
    let mut lexer = Lexer::new(&lexicon, text.as_bytes(), None);
    let spelt = |token: Token| match token.kind {
        Kind::INDENT => "→",
        Kind::DEDENT => "←",
        Kind::STRAY => "<stray>",
        _ => &text[token.start as usize..token.end as usize],
    };
    let mut tokens: Vec<_> = lexer.by_ref().map(spelt).collect();
    tokens.extend(lexer.outcome().err().map(|_| "<error>"));
    assert_eq!(tokens.join("¦"), expected);
}

/// The tokens are those between the `¦`s, when a space stands for each.
#[track_caller]
fn spaced(extension: &str, expected: &str) {
    check(extension, &expected.replace('¦', " "), expected);
}

#[test]
fn java() {
    check("java", "a>>=1.e-3f+.5-0x1e-1", "a¦>¦>¦=¦1.e-3f¦+¦.5¦-¦0x1e¦-¦1");
    check("java", r#"'\''+'"'+"a\"}"/*/}*/x"#, r#"'\''¦+¦'"'¦+¦"a\"}"¦/*/}*/¦x"#);
    spaced("java", "\"\"\"\n\"{\\\"\"\"\n\"\"\"¦;");
    check("java", "non-sealed non-sealedx /**/", "non-sealed¦non¦-¦sealedx¦/**/");
    check("java", "x = \"open);\ny", "x¦=¦<stray>¦y");
}

#[test]
fn rust() {
    check("rs", "&'a 'b' b'}' '\\'' '{'", "&¦'a¦'b'¦b'}'¦'\\''¦'{'");
    spaced("rs", r###"r#"a"}"#¦br"\"¦r#type"###);
    check("rs", "0..1.5 x.0.1 1.max 2usize-1", "0¦..¦1.5¦x¦.¦0¦.¦1¦1¦.¦max¦2usize¦-¦1");
    check("rs", "/* /* } */ /*/ */ */macro_rules!x", "/* /* } */ /*/ */ */¦macro_rules!¦x");
    check("rs", "/* /* */", "<error>");
}

#[test]
fn raw_and_interpolated_strings() {
    spaced("cpp", r#"R"x(a)"})x"¦u8"}"¦L'"'¦1'000'000"#);
    spaced("cs", r#"@"a""}\"¦$"{f("}")} {{ {x:'#}"¦$@"{"}"}\"¦$$""""{ """ """"¦@class"#);
    spaced("py", r#"rb'\''¦f"{x["}"]!r:#{w}} {{"¦'''a'}'''¦F'\N{DASH}'"#);
    spaced("js", "`a${ {b: `}${c}`}.b /* ` */ }\\${`¦#x");
    spaced("go", "`a\\`¦'`'");
}

#[test]
fn regular_expressions() {
    spaced("js", "x¦=¦/[/}]\\/'/g¦;¦return¦/\"/¦;¦a¦/¦b¦/¦c¦;¦(¦a¦)¦/¦2¦;¦a¦.¦in¦/¦2");
    check("js", "a?.5:b?.c", "a¦?¦.5¦:¦b¦?.¦c");
    spaced("ts", "a¦!¦/¦2¦;¦!¦/{/");
}

#[test]
fn elements() {
    let text = "f(<A b='}' c={<i/>}>it's {x < 1}</A>) / 2";
    check("jsx", text, "f¦(¦<¦A¦b¦=¦'}'¦c¦=¦{¦<¦i¦/>¦}¦>¦it's¦{¦x¦<¦1¦}¦</¦A¦>¦)¦/¦2");
    check("tsx", "f = <T,>(a) => 'it'", "f¦=¦<¦T¦,¦>¦(¦a¦)¦=>¦'it'");
}

#[test]
fn directives() {
    check("c", "#define A(x) \\\n #x /* { */\na", "#define A(x) \\\n #x¦/* { */¦a");
    check("c", "#if A\nf({\n#else\ng({\n#endif\n})", "#if A¦f¦(¦{¦#else\ng({¦#endif¦}¦)");
    check("c", "# pragma once \t\r\n#\n/* a */", "# pragma once¦#¦/* a */");
    check("c", "#if A\na;\n#else\nb;\n#endif", "#if A¦a¦;¦#else¦b¦;¦#endif");
    check("c", "#if 0\nit's {\n#else\nb {\n#endif", "#if 0\nit's {\n#else¦b¦{¦#endif");
}

#[test]
fn indentation() {
    let text = "if a: b\nelse:\n\tf(1,\n2)  # c\n\t# d\n# e\nx: y = \\\n  1";
    check("py", text, "if¦a¦:¦→¦b¦←¦else¦:¦→¦f¦(¦1¦,¦2¦)¦# c¦# d¦←¦# e¦x¦:¦y¦=¦1");
}
