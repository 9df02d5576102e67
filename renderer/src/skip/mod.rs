//! Finding the empty space that rays pass over.
//!
//! A texture is covered with cubic cells. [`Ranges`] has the least and the greatest value in each,
//! and is found once, as the voxels are uploaded. [`Occupancy`] tests those against a transfer
//! function, and gives a ray in any cell how far it can go before it must look again.
//!
//! Cells start at the centre of the first voxel. So a cell of side s reads s + 1 voxels along each
//! axis, and no sample in it, interpolated or not, can lie outside their range.

mod distances;
mod ranges;

pub use distances::Occupancy;
pub use ranges::Ranges;
