//! The structs and impls for an archetype or a subscription.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Generics, Ident, Member, parse_quote};

use super::Role;
use super::parse::{Field, Record, State};
use crate::attr::FieldOptions;
use crate::replication::{FieldReplication, RecordReplication};
use crate::tokens::{abilities, field_key, generated, tuple_tree};

/// What both halves of the expansion refer to.
struct Names {
    private: TokenStream,
    storage: TokenStream,
    own_type: TokenStream,
    columns: Ident,
    loans: Ident,
    index: Ident,
    row: Ident,
    row_mut: Ident,
    /// The record's generics, after a lifetime `'__a`.
    borrowed: Generics,
}

pub fn record(record: &Record) -> TokenStream {
    let Record { ident, generics, allowances, .. } = record;
    let private = record.options.library.private();
    let (_, arguments, _) = generics.split_for_impl();
    let name = |suffix| format_ident!("{}{suffix}", ident.unraw(), span = generated(ident.span()));
    let mut borrowed = generics.clone();
    borrowed.params.insert(0, parse_quote!('__a));
    let names = Names {
        storage: match record.role {
            Role::Archetype => quote!(#private::Dense),
            Role::Subscription => quote!(#private::Paged),
        },
        private,
        own_type: quote!(#ident #arguments),
        // These names share a scope with the user's field types, so they must not be names in use.
        columns: name("__Storage"),
        loans: name("__Loans"),
        index: name("__Columns"),
        row: name("__Row"),
        row_mut: name("__RowMut"),
        borrowed,
    };
    let (structs, impls) = (structs(record, &names), impls(record, &names));
    let fields = record.fields.iter().map(|field| field_impls(record, field, &names));
    quote! {
        #[allow(dead_code, non_camel_case_types, non_snake_case, private_bounds, private_interfaces)]
        #[allow(clippy::unused_unit)]
        #allowances
        const _: () = { #structs #impls #(#fields)* };
    }
}

fn structs(record: &Record, names: &Names) -> TokenStream {
    let Record { vis, generics, fields, .. } = record;
    let Names { private, storage, own_type, columns, loans, index, row, row_mut, borrowed } = names;
    let clause = &generics.where_clause;
    let field_vis: Vec<_> = fields.iter().map(|field| &field.vis).collect();
    let idents: Vec<_> = fields.iter().map(Field::generated_ident).collect();
    let kinds: Vec<_> = fields.iter().map(|field| &field.kind).collect();
    let keys = fields.iter().map(|field| field_key(&field.ident));
    let stored: Vec<_> =
        keys.map(|key| quote!(<#own_type as #private::Field<#key>>::Kind)).collect();
    // A tag has no field to use the lifetime.
    let marker = quote!(__row: ::core::marker::PhantomData<&'__a ()>);
    let [shared, exclusive] = [quote!(Ref<'__a>), quote!(ItemMut<'__a, '__a>)].map(|item| {
        let types = kinds.iter().map(|kind| quote!(<#kind as #private::Kind>::#item));
        if record.is_tuple {
            quote!((#(#field_vis #types,)* ::core::marker::PhantomData<&'__a ()>) #clause;)
        } else {
            quote!(#clause { #(#field_vis #idents: #types,)* #marker })
        }
    });
    quote! {
        #vis struct #index { #(#field_vis #idents: ::core::primitive::u64,)* }
        #vis struct #columns #generics #clause {
            #(#idents: #private::Column<#stored, #storage>,)*
        }
        #vis struct #loans #borrowed #clause {
            #(#idents: #private::ColumnLoan<'__a, #stored, #storage>,)* #marker
        }
        #vis struct #row #borrowed #shared
        #vis struct #row_mut #borrowed #exclusive
    }
}

fn impls(record: &Record, names: &Names) -> TokenStream {
    let Record { ident, generics, fields, options, .. } = record;
    let Names { private, storage, own_type, columns, loans, index, row, row_mut, borrowed } = names;
    let (params, arguments, clause) = generics.split_for_impl();
    let (borrowed_params, borrowed, _) = borrowed.split_for_impl();
    let types = fields.iter().map(|field| &field.ty);
    let members: Vec<_> = (0..=fields.len()).map(|position| member(record, position)).collect();
    let (members, row_marker) = (&members[..fields.len()], &members[fields.len()]);
    let shown = fields.iter().zip(members).map(|(field, member)| {
        if field.options.link { quote!(&self.#member) } else { quote!(self.#member) }
    });
    let names = fields.iter().map(|field| field.ident.unraw().to_string());
    let predicates = clause.into_iter().flat_map(|clause| &clause.predicates);

    let idents: Vec<_> = fields.iter().map(Field::generated_ident).collect();
    let keys: Vec<_> = fields.iter().map(|field| field_key(&field.ident)).collect();
    let locals: Vec<_> = (0..fields.len()).map(|i| format_ident!("__{i}")).collect();
    let tree = tuple_tree(keys.iter().map(|key| quote!(#private::At<#key>)));
    let values = tuple_tree(locals.iter().map(|local| quote!(#local)));
    let wire = wire(record);
    let as_fields = quote!(<Self::Fields as #private::Fields<Self>>);
    let marker = quote!(__row: ::core::marker::PhantomData);

    let name = ident.unraw().to_string();
    let path = match &options.name {
        _ if !generics.params.is_empty() => quote!(None),
        Some(name) => quote!(Some(#name)),
        None => quote!(Some(::core::concat!(::core::module_path!(), "::", #name))),
    };
    let debug = match record.is_tuple {
        true => quote!(debug_tuple(#name)#(.field(#shown))*),
        false => quote!(debug_struct(#name)#(.field(#names, #shown))*),
    };
    let library = &options.library.0;
    let given_name = options.name.as_ref().map_or(quote!(None), |name| quote!(Some(#name)));
    let aliases = &options.aliases;
    let listing = match &record.state {
        None => quote!(
            type Listed = Self;
            type Path = ();
        ),
        Some(State { of, path, key }) => quote! {
            type Listed = #of;
            type Path = #path;
            const STATE_OF: ::core::option::Option<::core::primitive::u64> = #key;
        },
    };
    let roles = match record.role {
        Role::Archetype => vec![(quote!(Archetype), quote!())],
        Role::Subscription => {
            let tag = fields.is_empty().then(|| (quote!(Tag), quote!()));
            [(quote!(Subscription), listing)].into_iter().chain(tag).collect()
        }
    };
    let (roles, role_items): (Vec<_>, Vec<_>) = roles.into_iter().unzip();
    let private_here = options.library.private_at(ident.span());
    let no_drop = quote_spanned! {generated(ident.span())=>
        impl #params #private_here::RowsAreSplitIntoColumnsSoTheirStructCannotImplementDrop
            for #own_type #clause {}
    };
    quote! {
        #no_drop
        // The `for` keeps a bound that does not hold from being an error. Bounds on each kind's `Ref`
        // would be ambiguous where two kinds lend the same type.
        #[automatically_derived]
        impl #borrowed_params ::core::fmt::Debug for #row #borrowed
        where
            #(for<'__b> #types: ::core::fmt::Debug,)*
            #(#predicates,)*
        {
            fn fmt(&self, __f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                __f.#debug.finish()
            }
        }

        #[automatically_derived]
        impl #borrowed_params ::core::marker::Copy for #row #borrowed #clause {}

        #[automatically_derived]
        impl #borrowed_params ::core::clone::Clone for #row #borrowed #clause {
            fn clone(&self) -> Self { *self }
        }

        #(impl #params #library::#roles for #own_type #clause { #role_items })*

        #[automatically_derived]
        impl #params ::core::default::Default for #columns #arguments #clause {
            fn default() -> Self {
                Self { #(#idents: ::core::default::Default::default(),)* }
            }
        }

        #[automatically_derived]
        impl #params #private::Record for #own_type #clause {
            type Storage = #storage;
            type Columns = #columns #arguments;
            type Loans<'__a> = #loans #borrowed;
            type Fields = #tree;
            type Ref<'__a> = #row #borrowed;
            type Mut<'__a> = #row_mut #borrowed;
            type Index = #index;
            type Wire = #wire;
            const INDEX: #index = #index { #(#idents: #keys,)* };
            const LABEL: #private::TypeLabel = #private::TypeLabel(
                &#private::TypeFacts::declared::<Self>(#name, ::core::option::Option::#path)
                    .saved_as(<Self as #private::Record>::NAME),
            );
            const NAME: ::core::option::Option<&'static ::core::primitive::str> =
                ::core::option::Option::#given_name;
            const ALIASES: &'static [&'static ::core::primitive::str] = &[#(#aliases),*];

            #[inline(always)]
            fn lend(__columns: &mut Self::Columns) -> Self::Loans<'_> {
                #loans { #(#idents: __columns.#idents.lend(),)* #marker }
            }

            #[inline(always)]
            fn into_values(self) -> #as_fields::Values {
                let Self { #(#members: #locals,)* } = self;
                #values
            }

            #[inline(always)]
            fn from_values(#values: #as_fields::Values) -> Self {
                Self { #(#members: #locals,)* }
            }

            #[inline(always)]
            fn from_refs(#values: #as_fields::Refs<'_>) -> Self::Ref<'_> {
                #row { #(#members: #locals,)* #row_marker: ::core::marker::PhantomData }
            }

            #[inline(always)]
            fn from_muts(#values: #as_fields::Muts<'_>) -> Self::Mut<'_> {
                #row_mut { #(#members: #locals,)* #row_marker: ::core::marker::PhantomData }
            }
        }
    }
}

/// How the struct and its rows name a field. After the last field, a row has a marker.
fn member(record: &Record, position: usize) -> Member {
    match record.fields.get(position) {
        _ if record.is_tuple => position.into(),
        Some(field) => field.generated_ident().into(),
        None => format_ident!("__row").into(),
    }
}

/// A marked field is enough to replicate its record.
fn wire(Record { options, fields, .. }: &Record) -> TokenStream {
    let marked = fields.iter().filter_map(|field| field.options.replication.as_ref());
    let Some(replication) =
        options.replication.clone().or_else(|| RecordReplication::implied_by(marked))
    else {
        return quote!(());
    };
    let marker = |field: &Field| {
        FieldReplication::marker(&options.library, &field_key(&field.ident), &field.options)
    };
    replication.marker(&options.library, &tuple_tree(fields.iter().map(marker)))
}

fn field_impls(record: &Record, field: &Field, names: &Names) -> TokenStream {
    let Names { private, storage, own_type, .. } = names;
    let (ident, kind, key) = (field.generated_ident(), &field.kind, field_key(&field.ident));
    let name = ident.unraw().to_string();
    let FieldOptions { tracked, indexed, cascade, cold, keyed, unique, keeps_ids, .. } =
        field.options;
    let persistence = field.options.value.marker(&record.options.library);
    let aliases = &field.options.value.aliases;
    let (ty, option) = (&field.ty, quote!(::core::option::Option));
    let default = field.options.default.as_ref();
    let default = default
        .map(|value| quote!(const DEFAULT: #option<fn() -> #ty> = #option::Some(|| #value);));
    // Inside this impl a field of the same kind is `__K` too, so if one field has a default, all
    // fields need the bound.
    let has_default = record.fields.iter().any(|field| field.options.default.is_some());
    let value_bound = has_default.then(|| quote!(__K: #private::Kind<Value = #ty>,));
    let abilities = abilities(&record.options.library, ty);

    let (params, _, clause) = record.generics.split_for_impl();
    let markers = [
        tracked.then(|| quote!(TrackedField)),
        indexed.then(|| quote!(IndexedField)),
        keyed.then(|| quote!(KeyedField)),
        unique.then(|| quote!(UniqueField)),
    ];
    let markers = markers.into_iter().flatten();

    // `__K` is `kind`, by way of `Identity`.
    let mut with_kind = record.generics.clone();
    with_kind.params.push(parse_quote!(__K: #private::Kind));
    let (params_with_kind, _, _) = with_kind.split_for_impl();
    let predicates = clause.into_iter().flat_map(|clause| &clause.predicates);
    quote! {
        #(impl #params #private::#markers<#key> for #own_type #clause {})*

        #[automatically_derived]
        impl #params_with_kind #private::Field<#key> for #own_type
        where
            #kind: #private::Identity<Same = __K>,
            #value_bound
            #(#predicates,)*
        {
            type Kind = __K;
            type Persistence = #persistence;
            #default
            const ABILITIES: #private::Abilities = #abilities;
            const INFO: #private::FieldInfo = #private::FieldInfo {
                name: #name, tracked: #tracked, indexed: #indexed, cascade: #cascade, cold: #cold,
                keyed: #keyed, rewrites_ids: !#keeps_ids,
                aliases: &[#(#aliases),*],
            };

            #[inline(always)]
            fn column(__all: &Self::Columns) -> &#private::Column<__K, #storage> {
                &__all.#ident
            }

            #[inline(always)]
            fn column_mut(__all: &mut Self::Columns) -> &mut #private::Column<__K, #storage> {
                &mut __all.#ident
            }

            #[inline(always)]
            fn loan<'__a, '__w>(
                __all: &'__a mut Self::Loans<'__w>,
            ) -> &'__a mut #private::ColumnLoan<'__w, __K, #storage> {
                &mut __all.#ident
            }
        }
    }
}

impl Field {
    fn generated_ident(&self) -> Ident {
        let mut ident = self.ident.clone();
        ident.set_span(generated(ident.span()));
        ident
    }
}
