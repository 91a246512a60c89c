//! A list for each local, all in one allocation.

use crate::ir::LocalId;

#[derive(Clone)]
pub struct Adjacency<T = LocalId> {
    /// The list of local `n` is at `starts[n]..starts[n + 1]`.
    starts: Vec<u32>,
    members: Vec<T>,
}

impl<T: Copy> Adjacency<T> {
    /// Each entry is an owner and a member of its list. The lists keep the order of the entries.
    pub fn new(locals: usize, entries: &[(LocalId, T)]) -> Self {
        // Each list is filled from its end, which leaves its start behind.
        let mut starts = vec![0; locals + 1];
        entries.iter().for_each(|(owner, _)| starts[owner.index()] += 1);
        (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        let mut members: Vec<T> = entries.iter().map(|&(_, member)| member).collect();
        for &(owner, member) in entries.iter().rev() {
            starts[owner.index()] -= 1;
            members[starts[owner.index()] as usize] = member;
        }
        Adjacency { starts, members }
    }

    pub fn of(&self, owner: LocalId) -> &[T] {
        &self.members[self.starts[owner.index()] as usize..self.starts[owner.index() + 1] as usize]
    }
}
