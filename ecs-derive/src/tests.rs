//! What can only be tested on tokens. The messages are tested in the workspace's `tests/ui`.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::quote;

use crate::record::Role;
use crate::tokens::mentions;

type Macro = fn(TokenStream) -> TokenStream;

/// Each macro, with an input that uses all of its syntax.
fn samples() -> [(Macro, TokenStream); 9] {
    let record = quote! {
        #[ecs(crate = a::b, alias = "U")]
        pub struct r#Unit<T: Copy = u8, const N: usize = 2> where Self: Sized {
            #[ecs(link(cascade), tracked)] pub r#in: Option<Id<Self>>,
            #[ecs(transient, default = f(), alias = "v")] values: [T; N],
        }
    };
    let query = quote! {
        [ecs] 'w, A | b::B<u8> { @id, @tick(x), #[ecs(tracked)] mut x: f32, y }, with C, without D,
        E { mut z }, maybe F { v, w }, maybe G, entry C, changed x, changed E.z,
    };
    let world = quote! {
        [ecs] [true] [] #[doc = ""] pub struct r#Sim {
            archetypes: [A(#[cfg(test)] B, C), D], groups: [A: B + C],
            resources: { #[doc = ""] #[ecs(alias = "a")] r#in: Vec<u8> },
            events: [#[ecs(transient)] Spawned<A>],
        }
    };
    let system = quote! {
        fn r#go<'w, E, const N: usize>(
            mut q: query!('w, E { @slot, mut a: u8 }, entry S), #[cfg(test)] r: Res<u8>,
            (x, _): (Local<u8>, Near<grid!(A { p })>), w: ResMut<'w, u16>,
        ) {
            q.for_each(|(slot, .., s)| {});
            if let Some((slot, a, _)) = q.get(x) { for (_, a, _) in &mut q {} }
        }
    };
    [
        (|input| crate::record::derive(input, Role::Archetype), record.clone()),
        (|input| crate::record::derive(input, Role::Subscription), record),
        (crate::query::expand, query),
        (crate::query::expand_field, quote!([ecs] A(B).c)),
        (crate::world::expand, world),
        (
            crate::world::declare_kit,
            quote!([ecs] pub struct K<A> { subscriptions: [B], resources: { a: T<A> = T(1) } }),
        ),
        (
            crate::system::param::derive,
            quote!(
                struct P<'w, T>(Res<'w, T>, query!('w, A { b }));
            ),
        ),
        (|input| crate::system::expand(quote!(crate = a), input), system),
        (crate::workload::expand, quote!([ecs] a, #[cfg(test)] b::<C>.with(1).every(2), (d::<E>))),
    ]
}

/// Every way to drop, double, replace or stop at one token, at any depth.
fn mutations(input: TokenStream) -> Vec<TokenStream> {
    let tokens: Vec<TokenTree> = input.into_iter().collect();
    let mut all = Vec::new();
    for (i, token) in tokens.iter().enumerate() {
        let (before, after) = (&tokens[..i], &tokens[i + 1..]);
        let mut replacements = vec![
            quote!(),
            quote!(#token #token),
            quote!(_),
            quote!(Self),
            quote!(1),
            quote!({}),
            quote!(,),
        ];
        if let TokenTree::Group(group) = token {
            let inside = mutations(group.stream()).into_iter();
            replacements
                .extend(inside.map(|it| TokenTree::from(Group::new(group.delimiter(), it)).into()));
        }
        all.extend(
            replacements.iter().map(|replacement| quote!(#(#before)* #replacement #(#after)*)),
        );
        all.push(quote!(#(#before)*));
    }
    all
}

/// `forbid(unsafe_code)` in the caller does not look into macro output.
#[test]
fn good_input_expands_without_errors_or_unsafe() {
    for (expand, input) in samples() {
        let output = expand(input);
        assert!(mentions(output.clone(), &|ident| ident == "__private"));
        assert!(
            !mentions(output.clone(), &|ident| ident == "unsafe" || ident == "compile_error"),
            "{output}"
        );
    }
}

#[test]
fn bad_input_never_panics() {
    for (expand, input) in samples() {
        let outputs = mutations(input).into_iter().map(expand);
        let refused =
            outputs.filter(|output| mentions(output.clone(), &|ident| ident == "compile_error"));
        assert!(refused.count() > 0);
    }
}
