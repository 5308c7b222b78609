//! A world's struct, and the impls that say where each of its parts is.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Ident, Path};

use super::inventory::{inventory, payloads};
use super::model;
use super::parse::{Archetype, Event, Listed, Resource, World};
use crate::attr::ValueOptions;
use crate::tokens::{Library, abilities, allowances, generated, relocated, tuple_tree};

/// A field of the store, and the impl that finds it.
struct Part {
    stored: TokenStream,
    loan: TokenStream,
    lend: TokenStream,
    initial: TokenStream,
    has: TokenStream,
    constants: TokenStream,
    /// The stem of the three accessors' names.
    accessor: &'static str,
}

pub fn world(library: &Library, world: &World, aliases: &TokenStream) -> TokenStream {
    let World { attrs, vis, ident, .. } = world;
    let private = library.private();
    let name = |suffix| format_ident!("{}{suffix}", ident.unraw(), span = generated(ident.span()));
    let (store, loans) = (name("__Store"), name("__Loans"));

    let parts = parts(library, world);
    let fields: Vec<_> = (0..parts.len()).map(|i| format_ident!("part{i}")).collect();
    let column = |pick: fn(&Part) -> &TokenStream| parts.iter().map(pick).collect::<Vec<_>>();
    let (stored, loan) = (column(|part| &part.stored), column(|part| &part.loan));
    let (lend, initial) = (column(|part| &part.lend), column(|part| &part.initial));
    let impls = parts.iter().zip(&fields).map(|(part, field)| part.implement(ident, field));
    let lists = world.archetypes.iter().map(|archetype| {
        let (path, list) = (&archetype.path, tuple_tree(payloads(library, archetype)));
        let library = &library.0;
        let through_lists =
            has_enum(archetype).then(|| quote!(#library::__through_lists!(#ident, #path);));
        quote! {
            #through_lists
            impl<__L> #private::SubscriptionList<#path> for #ident
            where #list: #private::Identity<Same = __L> { type List = __L; }
        }
    });

    let watched = world.archetypes.iter().flat_map(|entry| {
        let own = |it: &Path| {
            quote!(<<#it as #private::Record>::Fields as #private::Fields<#it>>::WATCHED)
        };
        let listed = entry.subscriptions.iter().map(|Listed { is_enum, path }| match is_enum {
            true => quote!(<#private::SetsOf<#path> as #private::Sets>::WATCHED),
            false => own(path),
        });
        listed.chain([own(&entry.path)]).collect::<Vec<_>>()
    });
    let rosters = world
        .resources
        .iter()
        .flatten()
        .map(|it| roster_probe(library, &it.ty, &quote!(IS_ROSTER)));
    let observes = !(world.events.is_empty() && world.relations.is_empty());
    let tracked = world.resources.iter().flatten().filter(|it| it.options.tracked).map(
        |Resource { ty, .. }| {
            let library = &library.0;
            quote!(impl #library::bounds::HasTrackedResource<#ty> for #ident {})
        },
    );
    let (registration, inventory) = (registration(library, world), inventory(library, world));
    let abilities = world.resources.iter().flatten().map(|it| abilities(library, &it.ty));
    let path = &library.0;
    let new = quote!(Self(#private::State::new(#store { #(#fields: #initial,)* })));
    let (resources, constructor) = (resource_list(world), constructor(world, &new));
    let (begin_run, as_model) = world.is_model.then(|| model::items(library, world)).unzip();
    let named = world.resources.iter().flatten().map(|Resource { name, ty, .. }| {
        let name = name.unraw().to_string();
        quote!(#name: #ty)
    });
    let cfgs = crate::tokens::cfgs(attrs);
    let allowances = allowances(attrs);
    let cfgs = quote!(#(#cfgs)* #allowances);
    let resources = resources.map(|list| quote!(#cfgs #list));
    quote! {
        #(#attrs)*
        #vis struct #ident(#private::State<#ident>);

        #resources

        #cfgs
        #[allow(dead_code, non_camel_case_types, private_bounds, private_interfaces)]
        const _: () = {
            #aliases
            #vis struct #store { #(#fields: #stored,)* }
            #vis struct #loans<'__w> { #(#fields: #loan,)* world: ::core::marker::PhantomData<&'__w ()> }

            #[automatically_derived]
            impl #private::Layout for #ident {
                type Store = #store;
                type Loans<'__w> = #loans<'__w>;
                const WATCHED: ::core::primitive::bool = #observes #(| #watched)* #(| #rosters)*;

                #[inline(always)]
                fn state(__world: &Self) -> &#private::State<Self> {
                    &__world.0
                }

                #[inline(always)]
                fn state_mut(__world: &mut Self) -> &mut #private::State<Self> {
                    &mut __world.0
                }

                #[inline(always)]
                fn lend(__store: &mut #store) -> #loans<'_> {
                    #loans { #(#fields: #lend(&mut __store.#fields),)* world: ::core::marker::PhantomData }
                }

                fn register(__registry: &mut #private::Registry<Self>) {
                    #registration
                }

                fn registry() -> &'static #private::Registry<Self> {
                    static REGISTRY: ::std::sync::OnceLock<#private::Registry<#ident>> = ::std::sync::OnceLock::new();
                    REGISTRY.get_or_init(#private::Registry::new)
                }

                #begin_run
                #path::__reflection! { #(#abilities),* }
            }

            #as_model
            #path::__explored! { #ident, #(#named),* }

            #constructor
            #(#impls)*
            #(#lists)*
            #(#tracked)*
            #inventory
        };
    }
}

fn roster_probe(library: &Library, resource: &syn::Type, item: &TokenStream) -> TokenStream {
    let private = library.private_at(resource.span());
    quote_spanned!(generated(resource.span())=> {
        #[allow(unused_imports)]
        use #private::NoRoster as _;
        #private::RosterProbe::<#resource>::#item
    })
}

fn has_enum(archetype: &Archetype) -> bool {
    archetype.subscriptions.iter().any(|it| it.is_enum)
}

impl Part {
    fn implement(&self, world: &Ident, field: &Ident) -> TokenStream {
        let Self { stored, loan, has, constants, accessor, .. } = self;
        let [get, get_mut, get_loan] =
            ["", "_mut", "_loan"].map(|end| format_ident!("{accessor}{end}"));
        quote! {
            #[automatically_derived]
            impl #has for #world {
                #constants

                #[inline(always)]
                fn #get(__store: &Self::Store) -> &#stored {
                    &__store.#field
                }

                #[inline(always)]
                fn #get_mut(__store: &mut Self::Store) -> &mut #stored {
                    &mut __store.#field
                }

                #[inline(always)]
                fn #get_loan<'__a, '__w>(__loans: &'__a mut Self::Loans<'__w>) -> &'__a mut #loan {
                    &mut __loans.#field
                }
            }
        }
    }
}

fn parts(library: &Library, world: &World) -> Vec<Part> {
    let (path, private) = (&library.0, library.private());
    let single = |stored: TokenStream, has, accessor| Part {
        loan: quote!(#private::Loan<'__w, #stored>),
        lend: quote!(#private::Loan::new),
        initial: quote!(::core::default::Default::default()),
        constants: quote!(),
        stored,
        has,
        accessor,
    };
    let table = |record: &Path, has, accessor| {
        let record = quote!(<#record as #private::Record>);
        Part {
            loan: quote!(#private::LazyLoan<'__w, #record::Columns, #record::Loans<'__w>>),
            lend: quote!(#private::LazyLoan::new),
            ..single(quote!(#record::Columns), has, accessor)
        }
    };

    let mut parts = Vec::new();
    for (position, entry) in world.archetypes.iter().enumerate() {
        let archetype = &entry.path;
        let has = quote!(#path::HasArchetype<#archetype>);
        parts.push(Part {
            constants: quote!(const TABLE: ::core::primitive::usize = #position;),
            ..table(archetype, has, "columns")
        });
        let mut first = quote!(0);
        for (position, Listed { path: listed, .. }) in entry.subscriptions.iter().enumerate() {
            let constants =
                |position| quote!(const POSITION: ::core::primitive::usize = #position;);
            if !has_enum(entry) {
                let has = quote!(#path::HasSubscription<#archetype, #listed>);
                parts.push(Part {
                    constants: constants(quote!(#position)),
                    ..table(listed, has, "payloads")
                });
                continue;
            }
            let sets = quote!(<#private::SetsOf<#listed> as #private::Sets>);
            parts.push(Part {
                loan: quote!(#sets::Loans<'__w>),
                lend: quote!(#sets::lend),
                constants: constants(first.clone()),
                ..single(
                    quote!(#sets::Columns),
                    quote!(#private::Lists<#archetype, #listed>),
                    "sets",
                )
            });
            first.extend(quote!(+ #sets::LEN));
        }
    }
    for relation in &world.relations {
        let here = library.at(relation.span());
        let ends =
            quote_spanned!(generated(relation.span())=> #here::relation::ends::<Self, #relation>());
        parts.push(Part {
            constants: quote!(const ENDS: [&'static [::core::primitive::usize]; 2] = #ends;),
            ..single(
                quote!(#path::relation::Stored<#relation>),
                quote!(#path::relation::HasRelation<#relation>),
                "related",
            )
        });
    }
    for (position, Resource { name, ty, options, initial, .. }) in
        world.resources.iter().flatten().enumerate()
    {
        let option = quote!(::core::option::Option);
        let tracked = options.tracked.then(
            || quote!(const TRACKED: #option<::core::primitive::usize> = #option::Some(#position);),
        );
        let part = single(quote!(#ty), quote!(#path::HasResource<#ty>), "stored");
        let initial = initial.as_ref().map_or_else(|| quote!(resources.#name), |it| quote!(#it));
        parts.push(Part { initial, constants: quote!(#tracked), ..part });
    }
    for Event { ty: event, .. } in &world.events {
        parts.push(single(
            quote!(#private::Events<#event>),
            quote!(#path::HasEvent<#event>),
            "queue",
        ));
    }
    parts
}

/// Each call has the bounds that its entry needs, so rustc's error lands on that entry.
fn registration(library: &Library, world: &World) -> TokenStream {
    let mut calls = TokenStream::new();
    for entry in &world.archetypes {
        let archetype = &entry.path;
        let span = generated(archetype.span());
        calls.extend(quote_spanned!(span=> __registry.archetype::<#archetype>();));
        for Listed { is_enum, path } in &entry.subscriptions {
            let span = generated(path.span());
            let call = Ident::new(if *is_enum { "states" } else { "subscription" }, span);
            calls.extend(quote_spanned!(span=> __registry.#call::<#archetype, #path>();));
        }
    }
    for group in &world.groups {
        let archetype = &group.archetype;
        let members = group.members.iter().map(|member| {
            let private = library.private_at(member.span());
            let archetype = relocated(archetype, member.span());
            quote_spanned!(generated(member.span())=> #private::Registry::<Self>::group_member::<#archetype, #member>())
        });
        calls.extend(quote!(__registry.group::<#archetype>(&[#(#members),*]);));
    }
    for relation in &world.relations {
        calls.extend(
            quote_spanned!(generated(relation.span())=> __registry.relation::<#relation>();),
        );
    }
    let info = |name: String, ValueOptions { transient, tracked, aliases, .. }: &ValueOptions| {
        let private = library.private();
        quote!(#private::ValueInfo { names: &[#name #(, #aliases)*], transient: #transient, tracked: #tracked })
    };
    for Resource { name, ty, options, .. } in world.resources.iter().flatten() {
        let info = info(name.unraw().to_string(), options);
        let register = roster_probe(library, ty, &quote!(register(__registry)));
        let entries = roster_probe(library, ty, &quote!(register_entries(__registry)));
        let values = roster_probe(library, ty, &quote!(register_values(__registry)));
        calls.extend(quote!(__registry.resource::<#ty>(#info); #register; #entries; #values;));
        if options.sorts_rows {
            let private = library.private_at(ty.span());
            calls.extend(quote_spanned!(generated(ty.span())=> <#ty as #private::SortsRows<Self>>::register(__registry);));
        }
    }
    for Event { ty: event, options, name } in &world.events {
        let (private, info) = (library.private_at(event.span()), info(name.clone(), options));
        calls.extend(quote_spanned! {generated(event.span())=> {
            use #private::PlainEvent as _;
            #private::EventProbe::<#event>::register(__registry, #info);
        }});
    }
    calls
}

/// The resources that `new` is given, unless it takes no argument.
fn given_resources(world: &World) -> Option<impl Iterator<Item = &Resource>> {
    let all = world.resources.as_ref()?;
    let given = all.iter().filter(|it| it.initial.is_none());
    (all.is_empty() || given.clone().next().is_some()).then_some(given)
}

fn resource_list_name(world: &World) -> Ident {
    format_ident!("{}Resources", world.ident.unraw(), span = generated(world.ident.span()))
}

fn resource_list(world: &World) -> Option<TokenStream> {
    let (vis, list) = (&world.vis, resource_list_name(world));
    let about = format!("The resources that a [`{}`] starts with.", world.ident.unraw());
    let fields = given_resources(world)?.map(|Resource { docs, name, ty, .. }| {
        let fallback = docs.is_empty().then(|| quote!(#[doc = "A resource of the world."]));
        quote!(#(#docs)* #fallback #vis #name: #ty)
    });
    Some(quote! {
        #[doc = #about]
        #[allow(private_interfaces)]
        #vis struct #list { #(#fields,)* }
    })
}

fn constructor(world: &World, new: &TokenStream) -> TokenStream {
    let World { vis, ident, .. } = world;
    if world.is_model {
        let (seed, list) = (model::seed(), resource_list_name(world));
        let resources = given_resources(world).map(|_| quote!(resources: #list));
        return quote! {
            impl #ident {
                /// Makes a model without entities, whose clock is at tick zero and has this seed.
                #[must_use]
                #vis fn new(#seed: ::core::primitive::u64, #resources) -> Self { #new }
            }
        };
    }
    if given_resources(world).is_some() {
        let list = resource_list_name(world);
        return quote! {
            impl #ident {
                /// Makes a world with these resources and no entities.
                #[must_use]
                #vis fn new(resources: #list) -> Self { #new }
            }
        };
    }
    quote! {
        impl #ident {
            /// Makes an empty world.
            #[must_use]
            #vis fn new() -> Self { #new }
        }

        #[automatically_derived]
        impl ::core::default::Default for #ident {
            fn default() -> Self { Self::new() }
        }
    }
}
