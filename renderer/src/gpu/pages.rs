//! The pages under a software device's textures, which lie in this process's own memory.

use vulkano::image::{Image, ImageMemory};

/// A multiple of any page's size. One request blocks the process's other mappings while it runs.
const STRETCH_BYTES: usize = 2 << 20;

/// Runs `upload`, while another thread has the kernel back `texture` with pages ahead of it.
///
/// The device would fault them in one by one, which takes longer than all the rest of a load.
pub(super) fn ahead_of<R>(texture: &Image, upload: impl FnOnce() -> R) -> R {
    std::thread::scope(|scope| {
        // Without the thread, the upload is only slower.
        let _ = std::thread::Builder::new().spawn_scoped(scope, || populate(texture));
        upload()
    })
}

/// Kernels before Linux 5.14 refuse the request, which does no harm.
#[expect(unsafe_code)]
fn populate(texture: &Image) {
    let ImageMemory::Normal(planes) = texture.memory() else { return };
    for bytes in planes.iter().filter_map(|plane| plane.mapped_slice(..)?.ok()) {
        let start = bytes.cast::<u8>().as_ptr();
        let skipped = start.align_offset(STRETCH_BYTES);
        for index in 0..bytes.len().saturating_sub(skipped) / STRETCH_BYTES {
            // SAFETY: the stretch lies in memory that `texture` keeps mapped, and this request
            // leaves its bytes as they are, whatever the device is writing there.
            unsafe {
                let stretch = start.add(skipped + index * STRETCH_BYTES);
                libc::madvise(stretch.cast(), STRETCH_BYTES, libc::MADV_POPULATE_WRITE);
            }
        }
    }
}
