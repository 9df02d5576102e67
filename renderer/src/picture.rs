//! A full-size image in the CPU's memory.

use std::ops::Range;

use anyhow::{Result, ensure};
use framecast::internal::orbit::Footprint;
use framecast::{Image, PixelFormat};

use crate::blend::portable::{decode, encode};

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
#[derive(Clone, Debug)]
pub struct Picture {
    image: Image,
    format: PixelFormat,
    bytes: Vec<u8>,
    footprint: Footprint,
}

impl Picture {
    /// An empty picture.
    pub fn new(image: Image, format: PixelFormat) -> Result<Self> {
        check_size(image)?;
        Ok(Self {
            image,
            format,
            bytes: vec![0; image.pixels() as usize * format.bytes() as usize],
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
        &self.bytes
    }

    /// The rectangle outside which it is empty.
    pub fn footprint(&self) -> &Footprint {
        &self.footprint
    }

    /// Moves the rectangle. What it leaves is cleared, and the caller overwrites all that it covers.
    pub fn set_footprint(&mut self, new: Footprint) {
        let old = std::mem::replace(&mut self.footprint, new.clone());
        for y in old.y {
            if new.y.contains(&y) {
                let inside = |x: u32| x.clamp(old.x.start, old.x.end);
                self.row_mut(y, old.x.start..inside(new.x.start)).fill(0);
                self.row_mut(y, inside(new.x.end)..old.x.end).fill(0);
            } else {
                self.row_mut(y, old.x.clone()).fill(0);
            }
        }
    }

    /// Some columns of one row.
    pub fn row_mut(&mut self, y: u32, x: Range<u32>) -> &mut [u8] {
        let size = self.format.bytes() as usize;
        let first = y as usize * self.image.width() as usize + x.start as usize;
        &mut self.bytes[first * size..][..x.len() * size]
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

/// The pixels over black, as an 8-bit RGB PNG file.
pub fn to_png(image: Image, format: PixelFormat, bytes: &[u8]) -> Result<Vec<u8>> {
    let pixels = bytes.chunks_exact(format.bytes() as usize);
    let rgb = pixels.flat_map(|pixel| {
        let [r, g, b, _] = decode(format, pixel);
        [r, g, b].map(|channel| (channel * 255.0).round() as u8)
    });
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, image.width(), image.height());
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&rgb.collect::<Vec<u8>>())?;
    writer.finish()?;
    Ok(file)
}
