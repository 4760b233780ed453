//! Huge and hostile inputs. Each would overflow the test's 2 MiB stack, or not end, if a step were
//! recursive or quadratic.

use tcaplus_schema::{Files, Keep, Schema, Table, Verdict, compare, compile, limits};

use crate::support::{errors, files, rules, schema, source, table};

fn file(body: &str) -> Files {
    files([("a.proto", source(body))])
}

fn many(count: usize, item: impl FnMut(usize) -> String) -> String {
    (0..count).map(item).collect()
}

fn tables(count: usize, members: &str) -> String {
    many(count, |n| table(members).replace("message t", &format!("message t{n}")))
}

/// `count` files, each importing the next or the one before.
fn chain(count: usize, forwards: bool) -> Files {
    let name = |n: usize| format!("f{:04}.proto", if forwards { n } else { count - n });
    files((0..count).map(|n| {
        (name(n), if n + 1 < count { format!("import public '{}';", name(n + 1)) } else { String::new() })
    }))
}

#[test]
fn each_limit_is_reached_and_refused_past() {
    type Make = fn(usize) -> Files;
    let cases: [(usize, &str, Make); 8] = [
        (limits::SOURCE_BYTES, "bytes; the limit is 1048576", |n| files([("a.proto", " ".repeat(n))])),
        (limits::FILES, "files; the limit is 2048", |n| files((0..n).map(|n| (format!("{n}.proto"), "")))),
        (limits::IMPORT_DEPTH, "limit of 128 files", |n| chain(n, true)),
        (limits::IMPORT_DEPTH, "limit of 128 files", |n| chain(n, false)),
        (limits::DECLARATION_DEPTH, "limit of 31", |n| file(&("message M {".repeat(n) + &"}".repeat(n)))),
        (limits::PACKAGE_DEPTH, "limit of 16 parts", |n| {
            file(&format!("package {};", vec!["p"; n].join(".")))
        }),
        (limits::NAME_BYTES, "limit of 256 bytes", |n| file(&format!("message {} {{}}", "M".repeat(n)))),
        (limits::NAME_BYTES, "limit of 256 bytes", |n| {
            file(&format!("package p; enum {} {{ A = 0; }}", "E".repeat(n - 2)))
        }),
    ];
    for (limit, cause, make) in cases {
        assert!(compile(&make(limit)).is_ok(), "{cause}");
        assert!(errors(&make(limit + 1)).contains(cause), "{cause}");
    }
}

#[test]
fn depth_cannot_overflow_the_stack() {
    const DEEP: usize = 50_000;
    let custom = "import 'google/protobuf/descriptor.proto'; message R { R r = 1; }
                  extend google.protobuf.FileOptions { R x = 5000; }";
    assert!(
        compile(&file(&format!("{custom} option (x) = {{{}{}}};", "r{".repeat(DEEP), "}".repeat(DEEP))))
            .is_ok()
    );
    assert!(compile(&file(&format!("{custom} option (x){} = {{}};", ".r".repeat(DEEP)))).is_ok());
    assert!(errors(&file(&"message M {".repeat(DEEP))).contains("nested deeper"));
    assert!(
        errors(&files([(
            "a.proto",
            "optional group G=1{".repeat(DEEP).replacen("optional group G=1", "message M", 1)
        )]))
        .contains("nested deeper")
    );
    assert!(errors(&chain(limits::FILES, true)).contains("chain of imports"));
}

#[test]
fn errors_past_the_limit_are_counted() {
    let body = format!("message M {{ {} }}", many(15_000, |n| format!("X f{n} = {};", n + 1)));
    let diagnostics = compile(&file(&body)).unwrap_err().diagnostics;
    assert_eq!(diagnostics.len(), limits::DIAGNOSTICS + 1);
    assert_eq!(diagnostics[limits::DIAGNOSTICS].to_string(), "14000 more errors are not listed");
}

#[test]
fn a_900_kib_template_and_its_status_fit_etcd() {
    let rng = &mut fastrand::Rng::with_seed(1);
    // Random names compress worst, and small tables fill the list of tables.
    for (fields, letters) in [(2, 0), (6, 8), (30, 8), (120, 8)] {
        let mut body = String::new();
        for n in 0.. {
            let mut name = || (0..letters).map(|_| rng.lowercase()).collect::<String>();
            let members = many(fields, |n| format!("\n  string f{n}{} = {};", name(), n + 2));
            body += &table(&members).replace("message t", &format!("message t{n}"));
            if body.len() + n * "(tcaplusservice.tcaplus_)".len() > 900 * 1024 {
                break;
            }
        }
        let schema = schema(&body);
        assert!(schema.encode().len() + 55 * schema.tables().len() <= limits::STATUS_BYTES);
        assert_eq!(Schema::decode(&schema.encode()), Ok(schema));
    }
}

#[test]
fn a_schema_too_large_for_status_is_refused() {
    assert!(errors(&file(&tables(10_000, ""))).contains("limit of 544 KiB of status"));
}

#[test]
fn many_tables_on_one_large_graph_get_one_change_each() {
    const TYPES: usize = 5000;
    let version = |last: &str| {
        // Each message holds the next twice, which gives 2^5000 paths to the last.
        let graph = many(TYPES, |n| format!("message M{n} {{ M{0} a = 1; M{0} b = 2; }}", n + 1));
        let hub = many(TYPES, |n| format!("M{n} f{n} = {};", n + 1));
        schema(&format!(
            "{} message Hub {{ {hub} }} {graph} message M{TYPES} {{ {last} }}",
            tables(2000, "Hub h = 2;")
        ))
    };
    let (old, new) = (version("int32 x = 1; int32 y = 2;"), version("int32 x = 1;"));
    let plan = compare(&old, &new);
    assert_eq!(rules(&plan), ["field-removed"; 2000]);
    assert!(plan.changes()[0].message.ends_with("too large to list every change"));
    assert_ne!(plan.id(), compare(&old, &version("")).id());
    assert_eq!(plan.id(), compare(&old, &version("int32 x = 1; bool z = 3;")).id());

    assert!(new.has(&plan.changes()[0], &new) && !old.has(&plan.changes()[0], &new));
    assert_eq!(compare(&new.keeping(&old, |_| Keep::Everything), &new).id(), plan.id());

    let copy = old.clone();
    let gathered =
        Schema::gather([&old, &copy].into_iter().cycle().zip(old.tables().iter().map(Table::name)));
    assert_eq!(compare(&gathered, &new), plan);
    assert_eq!(compare(&new.succeeding(&gathered), &old).verdict(), Verdict::Safe);
}

#[test]
fn rings_of_swapped_types_are_refused_before_their_product_is_compared() {
    let ring = |size: usize| {
        let ring = many(size, |n| format!("message M{n} {{ M{} next = 1; }}", (n + 1) % size));
        let hub = many(size, |n| format!("M{n} f{n} = {};", n + 1));
        schema(&format!("{} message Hub {{ {hub} }} {ring}", table("Hub hub = 2;")))
    };
    let (old, new) = (ring(3000), ring(3001));
    assert_eq!(rules(&compare(&old, &new)), ["change-too-large"]);
    assert_eq!(new.succeeding(&old).tables().len(), 1);
}
