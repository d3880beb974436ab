//! The tables that are made of one definition of Huffman codes. A thread keeps its last few: most
//! files, and the tiles and frames of one file, define the same codes.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use zt_core::Result;

use super::header::{Class, Header};
use super::huffman::Huffman;
use super::leaps::Leaps;
use super::pairs::Pairs;

/// The most that one scan can name.
const MAX_KEPT: usize = 8;

thread_local! {
    /// The one that was used last comes last.
    static KEPT: RefCell<Vec<Rc<Tables>>> = const { RefCell::new(Vec::new()) };
}

pub(super) struct Tables {
    class: Class,
    /// The counts of the codes, then their symbols.
    definition: Vec<u8>,
    pub(super) codes: Huffman,
    pairs: OnceCell<Box<Pairs>>,
    leaps: OnceCell<Box<Leaps>>,
}

impl Tables {
    pub(super) fn of(header: &Header, class: Class, slot: usize) -> Result<Rc<Self>> {
        let (counts, symbols) = header.huffman(class, slot)?;
        let is_same = |tables: &Rc<Self>| {
            tables.class == class && tables.definition.strip_prefix(counts) == Some(symbols)
        };
        // A thread that is ending keeps nothing any more.
        let mut kept = KEPT.try_with(RefCell::take).unwrap_or_default();
        let tables = match kept.iter().position(is_same) {
            Some(position) => kept.remove(position),
            None => Rc::new(Self {
                class,
                definition: [counts, symbols].concat(),
                codes: Huffman::new(header, class, slot)?,
                pairs: OnceCell::new(),
                leaps: OnceCell::new(),
            }),
        };
        if kept.len() == MAX_KEPT {
            kept.remove(0);
        }
        kept.push(tables.clone());
        let _ = KEPT.try_with(|cell| cell.replace(kept));
        Ok(tables)
    }

    pub(super) fn pairs(&self) -> &Pairs {
        self.pairs.get_or_init(|| Box::new(Pairs::new(&self.codes)))
    }

    pub(super) fn leaps(&self) -> &Leaps {
        self.leaps.get_or_init(|| Box::new(Leaps::new(&self.codes)))
    }
}

#[test]
fn tables_serve_again_only_for_the_same_codes() -> Result<()> {
    let of = |class, slot| Tables::of(&Header::default(), class, slot);
    let first = of(Class::Ac, 0)?;
    for other in [of(Class::Ac, 1)?, of(Class::Dc, 0)?] {
        assert!(!Rc::ptr_eq(&first, &other));
    }
    assert!(Rc::ptr_eq(&first, &of(Class::Ac, 0)?));
    Ok(())
}
