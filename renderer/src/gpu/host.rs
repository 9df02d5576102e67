//! A picture's memory: the CPU's own pages, into which a device writes across the bus.
//!
//! They are ordinary pages that the device imports, and not a driver's that the CPU maps. MPI can
//! always register those for a network card, or let another rank read them.

use std::ops::Range;
use std::sync::{Arc, Once};

use anyhow::{Context, Result, ensure};
use ash::vk;
use framecast::Image;
use framecast_io::terminal::warn;
use vulkano::VulkanObject;
use vulkano::buffer::sys::RawBuffer;
use vulkano::buffer::{BufferCreateInfo, BufferUsage, Subbuffer};
use vulkano::device::Device;
use vulkano::memory::{ExternalMemoryHandleTypes, MemoryPropertyFlags};

use super::{Gpu, ON_DEVICE, buffer};

/// A multiple of any page's size.
const ALIGNMENT: usize = 1 << 16;
/// Every device can allocate this much at once.
const MOST_IMPORTED_BYTES: usize = 1 << 30;
/// `TILE` in `deliver.wgsl`: the pixels of a row that one workgroup delivers.
pub(super) const TILE_PIXELS: u32 = 2048;

/// A picture's memory as one device sees it.
#[derive(Clone, Debug)]
pub struct Destination {
    pub(super) picture: Subbuffer<[u8]>,
    /// A bit for each pixel that is filled, on the device.
    pub(super) filled: Subbuffer<[u32]>,
    _memory: Arc<Imported>,
}

/// Pages that a device has imported.
///
/// vulkano's `DeviceMemory` would take them off a count of allocations that it never added them to,
/// and refuse every allocation once that count is below zero.
#[derive(Debug)]
struct Imported {
    device: Arc<Device>,
    handle: vk::DeviceMemory,
}

impl Drop for Imported {
    #[expect(unsafe_code)]
    fn drop(&mut self) {
        let free = self.device.fns().v1_0.free_memory;
        // SAFETY: the handle is this device's, and a frame waits for all its work before it ends.
        unsafe { free(self.device.handle(), self.handle, std::ptr::null()) };
    }
}

/// Bytes that are zeros at first.
#[derive(Debug)]
pub struct HostMemory {
    /// Each device that has been asked, and its view if it has one. They go before the pages do.
    destinations: Vec<(Arc<Device>, Option<Destination>)>,
    /// Which of those has written all that is not zero.
    writer: Option<usize>,
    pages: Vec<u8>,
    used: Range<usize>,
}

impl HostMemory {
    /// So many bytes. Pages cost memory only once they are written or imported.
    pub fn new(length: usize) -> Self {
        let pages = vec![0; length.next_multiple_of(ALIGNMENT) + ALIGNMENT];
        let start = pages.as_ptr().align_offset(ALIGNMENT);
        Self { destinations: Vec::new(), writer: None, pages, used: start..start + length }
    }

    /// The bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.pages[self.used.clone()]
    }

    /// The bytes, for the CPU to write.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.writer = None;
        &mut self.pages[self.used.clone()]
    }

    /// The view of `gpu`, if nobody else has written since it last took over.
    pub fn kept_by(&self, gpu: &Gpu) -> Option<Destination> {
        let (device, destination) = &self.destinations[self.writer?];
        destination.clone().filter(|_| device == gpu.queue.device())
    }

    /// Whether `gpu` can write an `image` into it. The first call imports the pages.
    pub fn is_open_to(&mut self, gpu: &Gpu, image: Image) -> bool {
        let index = self.index_of(gpu, image);
        self.destinations[index].1.is_some()
    }

    /// Lets `gpu` write from now on. All bytes must be zeros.
    pub fn hand_over(&mut self, gpu: &Gpu, image: Image) -> Result<()> {
        let index = self.index_of(gpu, image);
        if let Some(Destination { filled, .. }) = &self.destinations[index].1 {
            gpu.start(|commands| Ok(commands.fill_buffer(filled.clone(), 0).map(drop)?))?.wait()?;
            self.writer = Some(index);
        }
        Ok(())
    }

    fn index_of(&mut self, gpu: &Gpu, image: Image) -> usize {
        let device = gpu.queue.device();
        let known = self.destinations.iter().position(|(own, _)| own == device);
        known.unwrap_or_else(|| {
            let destination =
                self.destination(gpu, image).inspect_err(|cause| warn_once(gpu, cause)).ok();
            self.destinations.push((device.clone(), destination));
            self.destinations.len() - 1
        })
    }

    fn destination(&mut self, gpu: &Gpu, image: Image) -> Result<Destination> {
        let length = self.used.len().next_multiple_of(ALIGNMENT);
        let (picture, memory) =
            import(gpu.queue.device(), &mut self.pages[self.used.start..][..length])?;
        let row_words = image.width().next_multiple_of(TILE_PIXELS) / u32::BITS;
        let words = u64::from(row_words) * u64::from(image.height());
        let filled = buffer(&gpu.memory, BufferUsage::STORAGE_BUFFER, ON_DEVICE, words)?;
        Ok(Destination { picture, filled, _memory: Arc::new(memory) })
    }
}

fn warn_once(gpu: &Gpu, cause: &anyhow::Error) {
    static WARNED: Once = Once::new();
    WARNED.call_once(|| {
        warn(format_args!(
            "{} cannot write into the picture's memory ({cause}), so the CPU copies the pixels, \
             and the readback takes longer",
            gpu.info.name
        ));
    });
}

/// A buffer over `pages`, unless the device or its driver refuses.
#[expect(unsafe_code)]
fn import(device: &Arc<Device>, pages: &mut [u8]) -> Result<(Subbuffer<[u8]>, Imported)> {
    const HANDLE: vk::ExternalMemoryHandleTypeFlags =
        vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT;
    let physical = device.physical_device();
    let alignment = physical.properties().min_imported_host_pointer_alignment;
    ensure!(
        device.enabled_extensions().ext_external_memory_host
            && alignment.is_some_and(|bytes| bytes <= ALIGNMENT as u64),
        "its driver lacks VK_EXT_external_memory_host"
    );
    ensure!(pages.len() <= MOST_IMPORTED_BYTES, "the picture has over 1 GiB");
    let size = pages.len() as u64;
    let info = BufferCreateInfo {
        size,
        usage: BufferUsage::STORAGE_BUFFER,
        external_memory_handle_types: ExternalMemoryHandleTypes::HOST_ALLOCATION,
        ..BufferCreateInfo::default()
    };
    let unbound = RawBuffer::new(device.clone(), info)?;

    let pointer = pages.as_mut_ptr().cast();
    let mut found = vk::MemoryHostPointerPropertiesEXT::default();
    let query = device.fns().ext_external_memory_host.get_memory_host_pointer_properties_ext;
    // SAFETY: the extension is enabled, and the pointer is aligned as it asks.
    unsafe { query(device.handle(), HANDLE, pointer, &raw mut found) }.result()?;
    let allowed = found.memory_type_bits & unbound.memory_requirements().memory_type_bits;
    let (memory_type_index, _) = (0..)
        .zip(&physical.memory_properties().memory_types)
        .find(|(index, kind)| {
            allowed >> index & 1 == 1
                && kind.property_flags.contains(MemoryPropertyFlags::HOST_COHERENT)
        })
        .context("it has no coherent memory type for the CPU's pages")?;

    let mut source =
        vk::ImportMemoryHostPointerInfoEXT::default().handle_type(HANDLE).host_pointer(pointer);
    let request = vk::MemoryAllocateInfo::default()
        .allocation_size(size)
        .memory_type_index(memory_type_index)
        .push_next(&mut source);
    let mut handle = vk::DeviceMemory::null();
    let allocate = device.fns().v1_0.allocate_memory;
    // SAFETY: the pointer and the size are aligned, and `HostMemory` keeps the pages for longer
    // than the buffer.
    let result = unsafe { allocate(device.handle(), &request, std::ptr::null(), &raw mut handle) };
    result.result()?;
    let memory = Imported { device: device.clone(), handle };
    let bind = device.fns().v1_0.bind_buffer_memory;
    // SAFETY: the buffer has no memory yet, and this has its size and a type that it allows.
    unsafe { bind(device.handle(), unbound.handle(), handle, 0) }.result()?;
    // SAFETY: it was just bound.
    let bound = unsafe { unbound.assume_bound() };
    Ok((Subbuffer::new(Arc::new(bound)), memory))
}
