//! Writes the headers' prototypes from the table of routines, and holds the headers and the exported symbols to it.
//!
//! After a change to the table, run this with `UPDATE_HEADERS=1`.

use crate::package::{PREFIX, REPOSITORY, stdout, system};
use crate::trial;
use libtest_mimic::Trial;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

const TABLE: [&str; 3] = [
    include_str!("../../src/routines/level1.rs"),
    include_str!("../../src/routines/level2.rs"),
    include_str!("../../src/routines/level3.rs"),
];
const PREFIXES: &str = include_str!("../../src/routines/prefixes.rs");
const WIDTHS: [(&str, &str); 2] = [("", "int"), ("_64", "int64_t")];
const COLUMNS: usize = 120;

/// One routine of one type.
struct Routine {
    interfaces: &'static str,
    name: String,
    scalar: &'static str,
    /// Each name with its kind.
    arguments: Vec<(&'static str, &'static str)>,
    result: Option<&'static str>,
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    text.split_once(start).and_then(|(_, rest)| rest.split_once(end)).unwrap_or_else(|| panic!("{text}")).0
}

fn routines() -> Vec<Routine> {
    let mut routines = vec![];
    for group in TABLE.iter().flat_map(|file| file.split("routines! {").skip(1)) {
        for row in group.split("fn<").skip(1) {
            let (interfaces, head) = (between(group, "[", "]"), row.split_once('{').unwrap().0);
            let arguments = between(head, "call,", ")").split(',').map(|argument| argument.trim().split_once(": "));
            let arguments: Vec<_> = arguments.collect::<Option<_>>().unwrap();
            let result = head.split_once("-> result:").map(|(_, kind)| kind.trim());
            for (prefixes, family) in between(head, "[", "(").split(", [").filter_map(|names| names.split_once(']')) {
                routines.extend(prefixes.split(' ').map(|prefix| Routine {
                    interfaces,
                    name: format!("{prefix}{}", family.trim()),
                    scalar: between(PREFIXES, &format!("\"{prefix}\""), ")").rsplit(' ').next().unwrap(),
                    arguments: arguments.clone(),
                    result,
                }));
            }
        }
    }
    routines
}

impl Routine {
    /// A kind's name, and the C type of its elements, given the names of the two complex types.
    fn split(&self, kind: &'static str, complex: [&'static str; 2]) -> (&'static str, &'static str) {
        let (kind, element) = kind.split_once('<').unwrap_or((kind, ""));
        let element = match (element, self.scalar) {
            ("f32>", _) | (_, "f32") | ("Re<T>>", "c32") => "float",
            (_, "f64") | ("Re<T>>", _) => "double",
            (_, scalar) => complex[usize::from(scalar == "c64")],
        };
        (kind, element)
    }

    /// The C type of an argument, ready for its name.
    fn spell(&self, kind: &'static str, integer: &str, cblas: bool) -> String {
        let option =
            |in_cblas, in_handle| if cblas { format!("CBLAS_{in_cblas} ") } else { format!("anyblas{in_handle}_t ") };
        match self.split(kind, if cblas { ["void"; 2] } else { ["anyblasComplex", "anyblasDoubleComplex"] }) {
            ("Size" | "Length" | "Step", _) => format!("{integer} "),
            ("Op" | "SymmetricOp" | "HermitianOp", _) => option("TRANSPOSE", "Operation"),
            ("Uplo", _) => option("UPLO", "FillMode"),
            ("Diag", _) => option("DIAG", "DiagType"),
            ("Side", _) => option("SIDE", "SideMode"),
            ("Factor" | "Coordinate", element) if cblas && element != "void" => format!("{element} "),
            ("Factor" | "Coordinate" | "Rotation" | "In", element) => format!("const {element} *"),
            ("Out" | "Found", element) => format!("{element} *"),
            ("Index", _) => format!("{integer} *"),
            _ => panic!("{} has an argument of the unknown kind {kind}", self.name),
        }
    }

    fn prototype(&self, cblas: bool, (suffix, integer): (&str, &str)) -> String {
        let Self { interfaces, name, result, .. } = self;
        let sub = if cblas && interfaces.contains("cblas_sub") { "_sub" } else { "" };
        let (returned, placed) = if cblas && sub.is_empty() { (*result, None) } else { (None, *result) };
        let (head, first) = if cblas {
            let returned = returned.map_or("void", |kind| match self.split(kind, ["void"; 2]) {
                ("Index", _) => "CBLAS_INDEX",
                (_, element) => element,
            });
            let layout = interfaces.contains("cblas_layout").then_some("CBLAS_LAYOUT layout");
            (format!("{returned} cblas_{name}{sub}{suffix}("), layout)
        } else {
            let name = name[..1].to_uppercase() + &name[1..];
            (format!("anyblasStatus_t anyblas{name}{suffix}("), Some("anyblasHandle_t handle"))
        };
        let arguments = self.arguments.iter().copied().chain(placed.map(|kind| ("result", kind)));
        let arguments = arguments.map(|(name, kind)| self.spell(kind, integer, cblas) + name);
        let list = first.map(String::from).into_iter().chain(arguments).collect::<Vec<_>>().join(", ") + ");";
        list.split_inclusive(", ").fold(head, |text, argument| {
            let fits = text.lines().last().unwrap().len() + argument.trim_end().len() <= COLUMNS;
            if fits { text + argument } else { format!("{}\n    {argument}", text.trim_end()) }
        })
    }
}

fn check_header(path: &str, interface: &str) {
    let path = format!("{REPOSITORY}/include/{path}");
    let (header, mut routines) = (fs::read_to_string(&path).unwrap(), routines());
    routines.retain(|routine| routine.interfaces.contains(interface));
    let blocks = WIDTHS.map(|width| {
        routines.iter().map(|routine| routine.prototype(interface == "cblas", width) + "\n").collect::<String>()
    });
    let (start, end) = ("src/routines. */\n", "#ifdef __cplusplus\n}");
    let (before, after) = (header.split_once(start).unwrap().0, header.split_once(end).unwrap().1);
    let expected = format!("{before}{start}\n{}\n{end}{after}", blocks.join("\n"));
    if std::env::var_os("UPDATE_HEADERS").is_some() {
        fs::write(&path, expected).unwrap();
    } else {
        assert!(header == expected, "{path} differs from the table: run this with UPDATE_HEADERS=1");
    }
}

fn exports(library: &Path, table: &str) -> BTreeSet<String> {
    let symbols = stdout(Command::new("nm").args([table, "--defined-only", "--format=just-symbols"]).arg(library));
    symbols.lines().map(String::from).collect()
}

fn check_exports() {
    let mut expected = BTreeSet::from(["RowMajorStrg", "CBLAS_CallFromC"].map(String::from));
    let fortran = routines().into_iter().filter(|routine| routine.interfaces.contains("fortran")).map(|it| it.name);
    for name in fortran.chain(["lsame", "xerbla", "xerbla_array", "scabs1", "dcabs1"].map(String::from)) {
        expected.extend(WIDTHS.map(|(suffix, _)| format!("{name}{suffix}_")));
    }
    for header in ["anyblas.h", "anyblas/cblas.h"] {
        let header = fs::read_to_string(PREFIX.join("include").join(header)).unwrap();
        let heads = header.lines().filter(|line| line.starts_with(char::is_alphabetic));
        expected.extend(heads.filter_map(|line| Some(line.split_once('(')?.0.rsplit([' ', '*']).next()?.into())));
    }
    for (library, table) in [("lib/libanyblas.so", "--dynamic"), ("lib/libanyblas.a", "--extern-only")] {
        let exported = exports(&PREFIX.join(library), table);
        assert_eq!(Vec::from_iter(exported.symmetric_difference(&expected)), [""; 0], "{library}");
    }
    // The names that end in `sub_` join Netlib's CBLAS to its Fortran.
    let netlib = exports(&system("blas/libblas.so.3"), "--dynamic");
    assert_eq!(Vec::from_iter(netlib.difference(&expected).filter(|name| !name.ends_with("sub_"))), [""; 0]);
}

pub fn trials() -> Vec<Trial> {
    vec![
        trial("headers::the_handle_api_matches_the_table", || check_header("anyblas.h", "handle")),
        trial("headers::cblas_matches_the_table", || check_header("anyblas/cblas.h", "cblas")),
        trial("headers::the_libraries_export_the_interfaces_and_nothing_else", check_exports),
    ]
}
