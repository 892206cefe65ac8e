//! The names are GCC 12's, and the spellings those of `c++filt` 2.40.

use proptest::prelude::*;

use super::super::MAX_DEMANGLED_SIZE;

const SPELLINGS: &[(&str, &str)] = &[
    ("_ZN2ns3BoxINS0_IiEEED1Ev", "ns::Box<ns::Box<int> >::~Box()"),
    (
        "_ZN2ns3BoxINS0_IiEEEaSERKS2_",
        "ns::Box<ns::Box<int> >::operator=(ns::Box<ns::Box<int> > const&)",
    ),
    ("_ZN2ns3BoxINS_3KeyEEC1IcEET_i", "ns::Box<ns::Key>::Box<char>(char, int)"),
    ("_ZN2ns3allIJEEEvDpOT_", "void ns::all<>()"),
    (
        "_ZN2ns3allIJRiiRNS_3KeyEEEEvDpOT_",
        "void ns::all<int&, int, ns::Key&>(int&, int&&, ns::Key&)",
    ),
    ("_ZN2ns4someIJEEEviDpPNS_3BoxIT_EE", "void ns::some<>(int)"),
    (
        "_ZN2ns4someIJicEEEviDpPNS_3BoxIT_EE",
        "void ns::some<int, char>(int, ns::Box<int>*, ns::Box<char>*)",
    ),
    (
        "_ZN2ns3runIZNS_5outerIiEEvT_EUliE_EEvS2_PS2_",
        "void ns::run<ns::outer<int>(int)::{lambda(int)#1}>(ns::outer<int>(int)::{lambda(int)#1}, \
         ns::outer<int>(int)::{lambda(int)#1}*)",
    ),
    (
        "_ZN2ns4callEPFicERA3_iMNS_3KeyEiMS4_KFviEPKPKc",
        "ns::call(int (*)(char), int (&) [3], int ns::Key::*, void (ns::Key::*)(int) const, \
         char const* const*)",
    ),
    (
        "_ZN2ns4keepINS_12_GLOBAL__N_16HiddenEEEvT_",
        "void ns::keep<ns::(anonymous namespace)::Hidden>(ns::(anonymous namespace)::Hidden)",
    ),
    (
        "_ZN2ns4linkINS_3BoxINS_3KeyEEEEEvPT_PNS4_4NodeE",
        "void ns::link<ns::Box<ns::Key> >(ns::Box<ns::Key>*, ns::Box<ns::Key>::Node*)",
    ),
    ("_ZN2ns5firstINS_3KeyEEET_PS2_RKS2_", "ns::Key ns::first<ns::Key>(ns::Key*, ns::Key const&)"),
    (
        "_ZNK2ns3BoxINS0_IiEEE3putEPNS2_4NodeE",
        "ns::Box<ns::Box<int> >::put(ns::Box<ns::Box<int> >::Node*) const",
    ),
    ("_ZN2ns3BoxIiEC5Ev", "ns::Box<int>::Box()"),
    ("_ZN2nsli2_wEPKDsm", "ns::operator\"\" _w(char16_t const*, unsigned long)"),
    (
        "_ZN2nslsIJicEEERNS_3KeyES2_PFvDpT_E",
        "ns::Key& ns::operator<< <int, char>(ns::Key&, void (*)(int, char))",
    ),
    ("_ZNKR2ns3Key3getEv", "ns::Key::get() const &"),
    ("_ZNO2ns3Key4takeEv", "ns::Key::take() &&"),
    ("_ZN2ns3Key1fEv.constprop.0.cold", "ns::Key::f() [clone .constprop.0] [clone .cold]"),
    ("_ZGVZ3usevE5count", "guard variable for use()::count"),
    ("_ZTSN2ns3KeyE", "typeinfo name for ns::Key"),
    ("_ZTVN2ns3KeyE", "vtable for ns::Key"),
];

fn spelling(name: &[u8]) -> Option<String> {
    let mut text = Vec::new();
    super::write(&name["_Z".len()..], &mut text)?;
    Some(String::from_utf8(text).unwrap())
}

#[test]
fn names_are_spelt_as_binutils_spells_them() {
    for (name, expected) in SPELLINGS {
        // `c++filt` leaves out the result type of a function around a local name. LLVM does not.
        let spelt =
            spelling(name.as_bytes()).map(|text| text.replace("void ns::outer", "ns::outer"));
        assert_eq!(spelt.as_deref(), Some(*expected), "{name}");
    }
}

#[test]
fn reference_to_what_has_not_been_seen_is_not_spelt() {
    for name in ["_Z1fS0_", "_Z1fT_", "_Z1fIiEvT0_", "_Z1fIiEvDpT_"] {
        assert_eq!(spelling(name.as_bytes()), None, "{name}");
    }
}

#[test]
fn constructor_after_an_operator_like_a_bracket_is_left_to_the_crate() {
    assert_eq!(spelling(b"_ZN2ns3BoxIZNS_ltENS_3KeyES1_E2InEC1Ev"), None);
}

#[test]
fn name_that_doubles_at_each_step_is_given_up() {
    let doubling =
        "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ".chars().map(|n| format!("S_IS{n}_S{n}_E"));
    let name = format!("_Z1f1aIiE{}", doubling.collect::<String>());
    assert_eq!(spelling(name.as_bytes()), None);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, ..crate::testing::seeded() })]

    #[test]
    fn changed_name_is_refused_or_spelt_within_the_limit(
        (name, _) in prop::sample::select(SPELLINGS),
        start in any::<prop::sample::Index>(),
        removed in 0..3usize,
        added in "([A-Z_ijv0-9]|S[0-5]?_|T0?_|Dp){0,3}",
    ) {
        let mut name = name.as_bytes().to_vec();
        let start = "_Z".len() + start.index(name.len() - "_Z".len());
        name.splice(start..name.len().min(start + removed), added.bytes());
        if let Some(text) = spelling(&name) {
            prop_assert!((1..=MAX_DEMANGLED_SIZE).contains(&text.len()));
            prop_assert_eq!(text.matches('(').count(), text.matches(')').count(), "{}", text);
        }
    }
}
