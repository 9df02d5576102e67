//! Where Burn trains.

use std::{fmt, str::FromStr};

use anyhow::{Context, Result};
use burn::tensor::Device;

/// What `--device` names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    /// Pure Rust.
    Flex,
    /// libtorch on the CPU.
    #[cfg(feature = "tch")]
    Torch,
    /// libtorch on the NVIDIA GPU with this index.
    #[cfg(feature = "tch")]
    Cuda(usize),
}

impl Backend {
    /// Its device, which records gradients.
    // `burn-tch` is on its way out of Burn, and works.
    #[allow(deprecated)]
    pub fn device(self) -> Device {
        match self {
            Self::Flex => Device::flex(),
            #[cfg(feature = "tch")]
            Self::Torch => Device::libtorch(),
            #[cfg(feature = "tch")]
            Self::Cuda(index) => Device::libtorch_cuda(index),
        }
        .autodiff()
    }

    /// libtorch on the CPU, or on this GPU.
    #[cfg(feature = "tch")]
    fn libtorch(gpu: Option<usize>) -> Result<Self> {
        let Some(index) = gpu else { return Ok(Self::Torch) };
        let count = tch::Cuda::device_count();
        anyhow::ensure!(
            i64::try_from(index).is_ok_and(|index| index < count),
            "libtorch sees {count} GPUs; use --device libtorch, or set LIBTORCH to a build with CUDA"
        );
        Ok(Self::Cuda(index))
    }

    #[cfg(not(feature = "tch"))]
    fn libtorch(_: Option<usize>) -> Result<Self> {
        anyhow::bail!(
            "this build has no libtorch; use --device cpu, or build with scripts/libtorch"
        )
    }
}

impl FromStr for Backend {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "cpu" | "flex" => Ok(Self::Flex),
            "libtorch" | "tch" => Self::libtorch(None),
            "cuda" => Self::libtorch(Some(0)),
            _ => {
                let index = text.strip_prefix("cuda:").and_then(|index| index.parse().ok());
                Self::libtorch(Some(index.context("use cpu, libtorch, cuda or cuda:1")?))
            }
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flex => f.write_str("cpu"),
            #[cfg(feature = "tch")]
            Self::Torch => f.write_str("libtorch"),
            #[cfg(feature = "tch")]
            Self::Cuda(index) => write!(f, "cuda:{index}"),
        }
    }
}
