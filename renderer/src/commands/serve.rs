use std::net::{Ipv4Addr, SocketAddr, TcpListener};

use anyhow::Result;
use framecast_io::terminal::note;
use framecast_render::communicator::Communicator;
use framecast_render::composite::SchemeChoice;
use framecast_render::node::{Merge, Node};
use framecast_render::serve::{self, AddressFile, Painter, Server, View};
use framecast_render::volume::RawOptions;

use super::{Devices, Scene, gpu_count, print};

#[derive(clap::Args)]
pub struct Serve {
    #[command(flatten)]
    scene: Scene,
    /// A port on loopback, where 0 is any free one; or an address and a port
    #[arg(long, value_name = "[ADDRESS:]PORT", default_value = "0", value_parser = parse_address)]
    listen: SocketAddr,
    /// naive, direct-send, binary-swap, 2-3-swap, radix-k, or auto for the one that is predicted to be the fastest
    #[arg(long, default_value_t)]
    scheme: SchemeChoice,
    /// Neither send nor blend empty pixels
    #[arg(long)]
    sparse: bool,
    #[command(flatten)]
    devices: Devices,
    /// GPUs of each rank, among which its brick is split
    #[arg(long, default_value_t = 1, value_parser = gpu_count())]
    gpus: u32,
    #[command(flatten)]
    raw: RawOptions,
}

fn parse_address(text: &str) -> Result<SocketAddr, &'static str> {
    let port = text.strip_prefix("localhost:").unwrap_or(text).parse::<u16>();
    port.map(|port| (Ipv4Addr::LOCALHOST, port).into())
        .or_else(|_| text.parse())
        .map_err(|_| "write a port up to 65535, as in 8080, or an IP address too: 0.0.0.0:8080")
}

impl Serve {
    pub fn run(&self, communicator: &Communicator) -> Result<()> {
        communicator.agree(serve::check_size(self.scene.image))?;
        let listener = communicator.on_root(|| serve::listen(self.listen))?;
        let (volume, size, style) = communicator.agree(self.scene.open(communicator, &self.raw))?;
        let node =
            Node::open(communicator, &self.devices.named, self.gpus, Merge::default(), false)?;
        let view = View::new(self.scene.image, style.zoom);
        let painter = Painter::load(
            communicator,
            &node,
            (&volume, size, &style),
            self.sparse,
            view,
            self.scheme,
        )?;
        let start = |listener: TcpListener| {
            suggest_tunnel(communicator, listener.local_addr()?);
            let server = Server::start(listener, communicator, &painter, &volume.name())?;
            let file = serve::may_end_in_log().then(|| AddressFile::write(server.url()));
            Ok((server, file.transpose()?))
        };
        let (server, file) = communicator.agree(listener.map(start).transpose())?.unzip();
        let file = file.flatten();
        AddressFile::remove_at_signal(communicator, file.as_ref())?;
        communicator
            .agree(server.as_ref().map_or(Ok(()), |server| announce(server, file.as_ref())))?;
        serve::run(communicator, painter, server)
    }
}

fn suggest_tunnel(communicator: &Communicator, address: SocketAddr) {
    let host = &communicator.hosts()[0];
    let port = address.port();
    if address.ip().is_loopback() {
        note(format_args!("From another machine, first run: ssh -N -L {port}:{address} {host}"));
    } else {
        communicator.warn(format!(
            "{address} is open to the network, and the token and the pictures are not encrypted; \
             prefer an ssh tunnel to loopback"
        ));
    }
}

/// Prints the address, or the name of the `file` that has it.
fn announce(server: &Server, file: Option<&AddressFile>) -> Result<()> {
    match file {
        Some(file) => {
            note("The address to open in a browser is in this file, which only you can read:");
            print(format_args!("{}\n", file.path().display()))
        }
        None => {
            note("Open this address in a browser. Ctrl-C ends the program.");
            print(format_args!("{}\n", server.url()))
        }
    }
}
