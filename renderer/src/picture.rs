//! A full-size image in the CPU's memory.

use std::ops::Range;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use framecast::{Image, PixelFormat};
use framecast_core::orbit::Footprint;
use half::f16;

use crate::blend::portable::encode;
use crate::gpu::{Destination, Gpu, HostMemory};

/// 16,384²: 2 GiB at rgba16f, of which a rank holds up to four.
const MOST_PIXELS: u64 = 1 << 28;

/// Fails if the renderer would not take an image of this size.
pub fn check_size(image: Image) -> Result<()> {
    ensure!(
        image.pixels() <= MOST_PIXELS,
        "{image} is over the renderer's limit of 268 million pixels (16384x16384); use a smaller image"
    );
    Ok(())
}

/// One rank's premultiplied pixels, all empty outside a rectangle.
#[derive(Debug)]
pub struct Picture {
    image: Image,
    format: PixelFormat,
    memory: HostMemory,
    footprint: Footprint,
}

impl Picture {
    /// An empty picture.
    pub fn new(image: Image, format: PixelFormat) -> Result<Self> {
        check_size(image)?;
        Ok(Self {
            image,
            format,
            memory: HostMemory::new(image.pixels() as usize * format.bytes() as usize),
            footprint: Footprint::default(),
        })
    }

    /// Its size.
    pub fn image(&self) -> Image {
        self.image
    }

    /// Its pixels' format.
    pub fn format(&self) -> PixelFormat {
        self.format
    }

    /// Every pixel, row by row from the top.
    pub fn bytes(&self) -> &[u8] {
        self.memory.bytes()
    }

    /// The rectangle outside which it is empty.
    pub fn footprint(&self) -> &Footprint {
        &self.footprint
    }

    /// Moves the rectangle, and returns the rectangles that it has left. The caller clears those,
    /// and overwrites all that it covers.
    pub fn move_footprint(&mut self, new: Footprint) -> Vec<Footprint> {
        let Footprint { x, y } = std::mem::replace(&mut self.footprint, new.clone());
        let [left, right] = [new.x.start, new.x.end].map(|edge| edge.clamp(x.start, x.end));
        let [top, bottom] = [new.y.start, new.y.end].map(|edge| edge.clamp(y.start, y.end));
        let margins = [
            Footprint { x: x.clone(), y: y.start..top },
            Footprint { x: x.start..left, y: top..bottom },
            Footprint { x: right..x.end, y: top..bottom },
            Footprint { x, y: bottom..y.end },
        ];
        margins.into_iter().filter(|margin| !margin.x.is_empty() && !margin.y.is_empty()).collect()
    }

    /// The same, but what it leaves is cleared here.
    pub fn set_footprint(&mut self, new: Footprint) {
        for Footprint { x, y } in self.move_footprint(new) {
            y.for_each(|y| self.row_mut(y, x.clone()).fill(0));
        }
    }

    /// Has `gpus` import its memory now, so that none does in the middle of an orbit.
    pub fn open_to(&mut self, gpus: &[Gpu]) {
        for gpu in gpus {
            self.memory.is_open_to(gpu, self.image);
        }
    }

    /// Where `gpu` can write the next frame, unless it cannot reach this memory.
    pub fn hand_over(&mut self, gpu: &Gpu) -> Result<Option<Destination>> {
        if self.memory.kept_by(gpu).is_none() && self.memory.is_open_to(gpu, self.image) {
            self.set_footprint(Footprint::default());
            self.memory.hand_over(gpu, self.image)?;
        }
        Ok(self.memory.kept_by(gpu))
    }

    /// Some columns of one row.
    pub fn row_mut(&mut self, y: u32, x: Range<u32>) -> &mut [u8] {
        let size = self.format.bytes() as usize;
        let first = y as usize * self.image.width() as usize + x.start as usize;
        &mut self.memory.bytes_mut()[first * size..][..x.len() * size]
    }

    /// Makes it a rectangle of one colour.
    pub fn paint(&mut self, footprint: Footprint, rgba: [f32; 4]) {
        let row = encode(self.format, rgba).repeat(footprint.x.len());
        self.set_footprint(footprint.clone());
        for y in footprint.y {
            self.row_mut(y, footprint.x.clone()).copy_from_slice(&row);
        }
    }
}

/// The share of these pixels that is not empty.
pub fn active_fraction(format: PixelFormat, bytes: &[u8]) -> f64 {
    let pixels = bytes.chunks_exact(format.bytes() as usize);
    let total = pixels.len().max(1);
    pixels.filter(|p| p.iter().any(|byte| *byte != 0)).count() as f64 / total as f64
}

/// A rectangle of one pixel or more, outside which the pixels of this image are empty.
pub fn filled_rectangle(image: Image, format: PixelFormat, bytes: &[u8]) -> Footprint {
    /// Whole blocks are tested without a branch, which is vectorised.
    const BLOCK_PIXELS: u32 = 16;
    let size = format.bytes() as usize;
    let is_filled = |block: &[u8]| block.iter().fold(0, |bits, byte| bits | byte) != 0;
    let rows = (0..).zip(bytes.chunks(image.width() as usize * size)).filter_map(|(y, row)| {
        let blocks = row.chunks(BLOCK_PIXELS as usize * size);
        let first = blocks.clone().position(is_filled)? as u32;
        let end = blocks.clone().rposition(is_filled)? as u32 + 1;
        let x = first * BLOCK_PIXELS..image.width().min(end * BLOCK_PIXELS);
        Some(Footprint { x, y: y..y + 1 })
    });
    let both = |above: Footprint, below: Footprint| Footprint {
        x: above.x.start.min(below.x.start)..above.x.end.max(below.x.end),
        y: above.y.start..below.y.end,
    };
    rows.reduce(both).unwrap_or(Footprint { x: 0..1, y: 0..1 })
}

fn to_byte(channel: f32) -> u8 {
    (channel * 255.0).round() as u8
}

/// Appends to `rgb` the pixels over black, with a byte for each of red, green and blue.
pub fn to_rgb(format: PixelFormat, bytes: &[u8], rgb: &mut Vec<u8>) {
    /// By a half float's bits. Looking up is faster than converting, scaling and rounding.
    static BYTES: LazyLock<[u8; 1 << 16]> =
        LazyLock::new(|| std::array::from_fn(|bits| to_byte(f16::from_bits(bits as u16).into())));
    fn convert<const SIZE: usize>(bytes: &[u8], rgb: &mut [u8], byte: impl Fn([u8; SIZE]) -> u8) {
        let pixels = bytes.as_chunks::<SIZE>().0.as_chunks::<4>().0;
        for (out, [r, g, b, _]) in rgb.as_chunks_mut().0.iter_mut().zip(pixels) {
            *out = [byte(*r), byte(*g), byte(*b)];
        }
    }
    let start = rgb.len();
    rgb.resize(start + bytes.len() / format.bytes() as usize * 3, 0);
    let rgb = &mut rgb[start..];
    match format {
        PixelFormat::Rgba8 => convert(bytes, rgb, |[channel]| channel),
        PixelFormat::Rgba16f => {
            let table = &*BYTES;
            convert(bytes, rgb, |bits| table[usize::from(u16::from_ne_bytes(bits))]);
        }
        _ => convert(bytes, rgb, |bits| to_byte(f32::from_ne_bytes(bits))),
    }
}

/// What [`to_rgb`] made, as a PNG file.
pub fn rgb_to_png(image: Image, rgb: &[u8], compression: png::Compression) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, image.width(), image.height());
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(compression);
    // By this a later run tells its own picture, which it may replace, from any other.
    encoder.add_text_chunk("Software".to_owned(), crate::RENDERER.to_owned())?;
    let mut writer = encoder.write_header()?;
    writer.write_image_data(rgb)?;
    writer.finish()?;
    Ok(file)
}

/// The pixels over black, as an 8-bit RGB PNG file.
pub fn to_png(image: Image, format: PixelFormat, bytes: &[u8]) -> Result<Vec<u8>> {
    let mut rgb = Vec::new();
    to_rgb(format, bytes, &mut rgb);
    rgb_to_png(image, &rgb, png::Compression::default())
}
