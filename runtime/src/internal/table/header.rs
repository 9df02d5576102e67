//! A table's columns, and finding one by its name.

/// A column's name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    /// As the user wrote it.
    pub name: String,
    /// As it is looked up.
    pub key: String,
}

/// The columns that rows share.
#[derive(Debug, Default)]
pub struct Header {
    /// In their order.
    pub columns: Vec<Column>,
    /// Their indices by [`bucket`]. Each row asks for some forty names, most of them absent.
    buckets: Vec<Vec<usize>>,
}

/// Below 256, and different for nearly all of our names.
fn bucket(key: &str) -> usize {
    let byte = |byte: Option<u8>| usize::from(byte.unwrap_or(0));
    (key.len() * 29 + byte(key.bytes().next()) * 11 + byte(key.bytes().next_back())) % 256
}

impl Header {
    /// The header with these names.
    pub(super) fn new<'n>(names: impl Iterator<Item = &'n str>) -> Self {
        let column = |name: &str| Column { name: name.to_owned(), key: super::columns::key(name) };
        let (columns, mut buckets) = (Vec::from_iter(names.map(column)), vec![Vec::new(); 256]);
        for (index, column) in columns.iter().enumerate() {
            buckets[bucket(&column.key)].push(index);
        }
        Self { columns, buckets }
    }

    /// The index of the column with this key.
    #[inline]
    pub fn find(&self, key: &str) -> Option<usize> {
        self.buckets.get(bucket(key))?.iter().copied().find(|at| self.columns[*at].key == key)
    }

    /// The second of two columns that have the same name. Unnamed ones may repeat.
    pub(super) fn repeated(&self) -> Option<&Column> {
        let mut seen = std::collections::HashSet::new();
        let mut named = self.columns.iter().filter(|column| !column.key.is_empty());
        named.find(|column| !seen.insert(&column.key))
    }
}
