//! The schema in force: encoded, and gathered from live tables.

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use tcaplus_schema::{DecodeError, Schema, compare};

use crate::support::{history, rules, schema, table};

/// Clusters hold these strings, so every later version must read them.
#[test]
fn format_1_is_read_for_ever() {
    let members = r#"option @index = "i(id)"; option @cipher_md5 = "aa";
        option @customattr = "TableType=SORTLIST;ListNum=9;SortField=a;Other";
        optional sint32 a = 2 [default = -1]; repeated fixed64 b = 3 [packed = true]; map<string, M> c = 4;
        oneof o { bytes d = 5 [@size = 8, @crypto = true]; } optional group G = 6 { optional E e = 1; }
        enum E { X = -1; }
        message M {
          optional uint32 a = 1; optional uint64 b = 2; optional bool c = 3; optional float d = 4;
          optional double e = 5; optional sint64 f = 6; optional fixed32 g = 7; optional sfixed32 h = 8;
          optional sfixed64 i = 9; optional int32 j = 10;
        }"#;
    let expected = history(&[&format!("{members} optional M gone = 7;"), members]);
    for text in [
        "v1:AQF0AAECaWQBAWkBAmlkAAIBCQELU29ydEZpZWxkPWEBBU90aGVyARBhMjljMGNhZTUxMTk1YWZkBAF0AAAGAgJpZAIEA\
         QAEAWEBBAkBAAECLTEAAAAGAWIDBAwBAAABAQAACAFjBAIAAQAKAWQABAYBAQFvAAABCAEMAWcBAQIAAQ4EZ29uZQEAAQADd\
         C5NAAAKAgFhAQQDAAQBYgEEBAAGAWMBBAUACAFkAQQHAAoBZQEECAAMAWYBBAoADgFnAQQLABABaAEEDQASAWkBBA4AFAFqA\
         QQAAAADdC5HAAABAgFlAQIDAAADdC5FAQEBAVg",
        "v1z:HY/BasJQEEXnvIw2xhhE+hstTcGFC5etK3Hhxu0z76kppQHJ/9Ori2GYC+fMDIxG6BP0j2aBGfPjcB+/+/ybtpHJYbzl\
         O8v4uek+upjXbbtZx0tygTYNYoJjTsRnSPXWmnLOhdeYoSrpPBhWkcynwKC8pOYKyhu/Dn9ZqBXj+96sCg9XIeUZd6k6fCJJ\
         wl/kyHhpNRe8skYKn9uSG76wlV7wxl75wXWDbDstCiJC8Ry/tJvTPw",
    ] {
        let read = Schema::decode(text).unwrap();
        assert_eq!(
            (compare(&read, &expected).changes(), compare(&expected, &read).changes()),
            (&[][..], &[][..])
        );
        assert_eq!(read.memory_digest(), expected.memory_digest());
        assert_eq!(Schema::decode(&read.encode()), Ok(read));
    }
}

#[test]
fn format_2_is_read_for_ever() {
    let members =
        "required E e = 2; reserved 4 to 6; extensions 10 to 19; extend t { optional bool x = 10; }";
    let [old, new] = ["B = 2; A = 1;", "B = 2;"].map(|values| format!("{members} enum E {{ {values} }}"));
    let expected = history(&[&old, &new]);
    let text = "v2:AQF0AAECaWQAAAAAAAAAAgF0AAADAgJpZAIEAQAEAWUCAgEAFAF4AQQFAAADdC5FAQEEAUICAAAB\
                CAwBFCYBFAF0AAAAAAEAAAAAAAEEAUIBAgFBAA";
    assert_eq!(Schema::decode(text).as_ref(), Ok(&expected), "{}", expected.encode());
}

/// The schema of `files` as format 1 holds it, if they have no extensions; it is format 2 without its last section.
pub fn in_format_1(files: &str) -> Schema {
    let mut bytes = STANDARD_NO_PAD.decode(&schema(files).encode()["v2:".len()..]).unwrap();
    let mut shorter =
        std::iter::from_fn(|| bytes.pop().map(|_| format!("v1:{}", STANDARD_NO_PAD.encode(&bytes))));
    shorter.find_map(|text| Schema::decode(&text).ok()).unwrap()
}

#[test]
fn format_1_shows_no_change_in_what_it_does_not_hold() {
    let members =
        "required E e = 2; optional Set s = 3; enum E { B = 2; A = 1; } reserved 4; extensions 10 to 19;
        message Set { option message_set_wire_format = true; extensions 4 to 9; }";
    let recorded = in_format_1(&table(members));
    let files = schema(&table(&format!("{members} extend t {{ optional Pet pet = 10; }} message Pet {{}}")));
    assert_eq!(compare(&recorded, &files).changes(), []);
    assert_eq!(compare(&files, &recorded).changes(), []);
    assert_eq!(files.succeeding(&recorded), files);
    assert_eq!(recorded.succeeding(&files), recorded);
    assert_eq!(files.with_reserved_of(&recorded), files);
    assert_eq!(
        rules(&compare(&recorded, &schema(&table(&members.replace("reserved 4", "optional bool b = 4"))))),
        ["field-added"]
    );
}

#[test]
fn a_table_of_30_fields_takes_under_600_bytes() {
    let fields: String = (2..=30).map(|n| format!("int32 field_{n} = {n};")).collect();
    assert!(schema(&table(&fields)).encode().len() < 600);
}

#[test]
fn other_text_is_refused() {
    let valid = history(&["M m = 2; message M {}"]).encode();
    for text in ["", "v3:AAA", "message t {}"] {
        assert_eq!(Schema::decode(text), Err(DecodeError::UnknownFormat));
    }
    for text in ["v1:", "v1:!", "v1z:AAAA", "v1://///w8", &valid[..valid.len() - 4], &format!("{valid}AAAA")]
    {
        assert_eq!(Schema::decode(text), Err(DecodeError::Damaged), "{text}");
    }
}

#[test]
fn gathered_tables_keep_their_own_versions_of_a_type() {
    let version = |item: &str| {
        let tables =
            ["a", "b"].map(|name| table("Bag bag = 2;").replace("message t", &format!("message {name}")));
        schema(&format!("{} message Bag {{ Item item = 1; }} message Item {{ {item} }}", tables.concat()))
    };
    let (old, new) = (version("int32 count = 1;"), version(""));
    let half_done = Schema::gather([(&old, "b"), (&new, "a"), (&new, "absent")]);
    assert_eq!(compare(&half_done, &new).changes(), &compare(&old, &new).changes()[1..]);
    assert_eq!(Schema::gather([(&old, "b"), (&old.clone(), "a")]), old);
}
