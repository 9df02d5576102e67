//! Many runs in one MPI job: the training data for a model.

mod budget;
mod file;
mod folder;
mod frames;
mod measure;
mod plan;
mod point;
mod row;
mod simulator;
mod stalls;
mod table;
mod testbed;
mod writer;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use framecast::Image;
use framecast_core::partition::Partition;
use framecast_core::statistics::rounded;
use framecast_io::sweep::SweepSubject;
use framecast_io::terminal::note;

use crate::blend;
use crate::communicator::{Communicator, Reported};
use crate::node::Node;
use crate::progress::Progress;
use crate::volume::{Choices, Volume};
use budget::Budget;
use folder::{FinishedPoint, Folder, Manifest};
use measure::Measurer;
use plan::{Plan, Work};
use point::Point;
pub use simulator::simulate;
use writer::{Draft, Written};

/// What the command line adds to a sweep's file.
#[derive(Clone, Copy, Debug)]
pub struct Options<'o> {
    /// The sweep's TOML file, or with a budget the volume to write one for.
    pub file: &'o Path,
    /// The folder for its results.
    pub output: &'o Path,
    /// The devices to render on.
    pub devices: &'o [String],
    /// The rate of the links, if the ranks are a testbed's.
    pub testbed_mbps: Option<f64>,
    /// The time that it may take.
    pub budget: Option<Duration>,
    /// The largest image of a sweep that is written.
    pub image: Option<Image>,
    /// The transfer function of such a sweep.
    pub transfer: Option<&'o Path>,
    /// The array of its volume.
    pub array: Option<&'o str>,
    /// Which of that array's volumes it renders.
    pub choices: Choices,
    /// Whether such a sweep is only written.
    pub is_dry_run: bool,
}

/// Fails unless this job can run `plan`, which is from the file at `path`.
fn check_job(world: &Communicator, options: &Options<'_>, plan: &Plan, path: &Path) -> Result<()> {
    let name = path.display();
    let most = plan.points.iter().map(|point| point.ranks).max().unwrap_or(1);
    ensure!(
        most <= world.size(),
        "{name} goes up to {most} ranks, but the job has {}; start it with mpirun -np {most}",
        world.size()
    );
    if let Some(ranks) = plan.file.ranks_per_node {
        let mut nodes = world.hosts().chunk_by(|a, b| a == b);
        ensure!(
            nodes.all(|node| node.len() == usize::from(ranks.get())),
            "{name} has ranks_per_node = {ranks}, and the job is laid out otherwise; start it with \
             mpirun --map-by ppr:{ranks}:node, or scripts/testbed --ranks-per-node {ranks}"
        );
    }
    if let Some(cluster) = plan.file.testbed {
        let mbps = options.testbed_mbps.with_context(|| {
            format!(
                "{name} has a [testbed] table; run it with scripts/testbed, or remove the table"
            )
        })?;
        cluster.check(mbps / 1e3).with_context(|| name.to_string())?;
    }
    Ok(())
}

/// This rank's GPUs, if the sweep renders.
fn open_node(world: &Communicator, options: &Options<'_>, plan: &Plan) -> Result<Option<Node>> {
    let Work::Render(render, volume, _) = &plan.work else { return Ok(None) };
    volume.named_warnings().for_each(|warning| world.warn(warning));
    Node::open(world, options.devices, render.gpus(), render.merge, false).map(Some)
}

/// The sweep of the user's file, or the one that is written for them, with this rank's GPUs.
fn prepare(
    world: &Communicator,
    options: &Options<'_>,
    budget: Option<&Budget>,
) -> Result<(Plan, Option<Node>)> {
    let checked = |plan: Result<Plan>, path: &Path| {
        world.agree(plan.and_then(|plan| check_job(world, options, &plan, path).map(|()| plan)))
    };
    let Some((draft, budget)) = world.agree(Draft::of(options))?.zip(budget) else {
        let plan = checked(Plan::open(options.file), options.file)?;
        let node = open_node(world, options, &plan)?;
        let machines = world.hosts().iter().collect::<HashSet<_>>().len();
        if machines < world.hosts().len() && plan.file.ranks_per_node.is_none() {
            world.warn("some ranks share a machine, and the runs record that; for one rank a node add --map-by node");
        }
        return Ok((plan, node));
    };
    let Written { text, path, node } = draft.complete(world, options, budget)?;
    let plan = checked(Plan::parse(&text, &path), &path)?;
    let node = if node.is_some() { node } else { open_node(world, options, &plan)? };
    Ok((plan, node))
}

/// What the ranks render, and on what.
fn subject(world: &Communicator, plan: &Plan, node: Option<&Node>) -> Result<Option<SweepSubject>> {
    let (Work::Render(_, volume, style), Some(node)) = (&plan.work, node) else { return Ok(None) };
    let device = &node.gpus[0].info;
    let least_bytes = node.gpus.iter().map(|gpu| gpu.info.memory_bytes).min();
    let least_bytes = world.all_gather(&least_bytes)?.into_iter().flatten().min();
    Ok(Some(SweepSubject {
        device: device.name.clone(),
        software_device: device.software,
        device_memory_bytes: least_bytes.unwrap_or(device.memory_bytes),
        data: format!(
            "{} ({}, transfer {}, zoom {}, step {})",
            volume.name(),
            volume.stored_scalar,
            style.look(),
            style.zoom,
            style.step
        ),
        skip: style.skips,
    }))
}

/// Fails now, and not hours into the sweep, if one of this rank's bricks will not fit.
fn check_room(world: &Communicator, plan: &Plan, node: &Node, volume: &Volume) -> Result<()> {
    for point in plan.points.iter().filter(|point| world.rank() < point.ranks) {
        let size = point.size.unwrap_or(volume.grid.size);
        let brick = Partition::new(size, point.ranks)?.bricks()[world.rank() as usize];
        node.check_room(size, volume.scalar.texel(), brick)
            .with_context(|| format!("the volume {size:?} on {} nodes", point.ranks))?;
    }
    Ok(())
}

/// The manifest of a new sweep, or the `saved` one if that is of this sweep on these machines.
fn manifest(
    world: &Communicator,
    options: &Options<'_>,
    plan: &Plan,
    subject: Option<SweepSubject>,
    saved: Option<Manifest>,
) -> Result<Manifest> {
    let device = subject.as_ref().map(|subject| subject.device.clone());
    // The others sleep while rank 0 reads the volume.
    let fingerprint = world.idle().on_root(|| plan.fingerprint())?.unwrap_or_default();
    world.barrier();
    let link = world.measure_link()?;
    if let Some(saved) = saved {
        world.on_root(|| {
            let is_same_plan =
                saved.fingerprint == fingerprint || saved.fingerprint == plan.dated_fingerprint()?;
            let same = is_same_plan
                && saved.testbed_mbps == options.testbed_mbps
                && saved.device == device
                && !saved.simulated;
            let output = options.output.display();
            ensure!(same, "{output} holds a sweep of another file, volume, device or testbed; choose another -o");
            // A job that came back on another network must not write under the first one's name.
            let remote = link.filter(|link| world.hosts()[link.peer as usize] != world.hosts()[0]);
            if let (Some(now), Some(then), None) = (remote, saved.link_gbps, saved.testbed_mbps) {
                ensure!(
                    (0.67..=1.5).contains(&(now.link_gbps / then)),
                    "the link had {then} Gb/s when {output} was begun, and has {} now; \
                     run `doctor`, or choose another -o",
                    now.link_gbps
                );
            }
            Ok(())
        })?;
        return world.broadcast(|| Manifest { fingerprint, subject, ..saved });
    }
    let memory_gbps = world.measure_memory_gbps(link)?;
    world.idle().broadcast(|| Manifest {
        fingerprint,
        testbed_mbps: options.testbed_mbps,
        device,
        latency_us: link.map(|link| link.latency_us),
        link_gbps: (options.testbed_mbps.map(|mbps| mbps / 1e3))
            .or(link.map(|link| link.link_gbps)),
        memory_gbps,
        blend_ns: rounded(blend::measure_ns(plan.file.pixel())),
        simulated: false,
        one_machine: world.hosts().iter().all(|host| *host == world.hosts()[0]),
        subject,
    })
}

/// Groups points into those that run at the same time, on `room` ranks if it is given.
fn batches(points: Vec<Point>, room: Option<u32>) -> Vec<Vec<Point>> {
    let Some(room) = room else {
        return points.into_iter().map(|point| vec![point]).collect();
    };
    // The last that fits is the largest, and of those the earliest.
    let by_size = |point: Point| ((point.ranks, Reverse(point.index)), point);
    let mut points: BTreeMap<_, _> = points.into_iter().map(by_size).collect();
    let mut batches = Vec::new();
    while !points.is_empty() {
        let mut batch = Vec::new();
        let mut free = room;
        while let Some((&key, &point)) = points.range(..=(free, Reverse(0))).next_back() {
            points.remove(&key);
            free -= point.ranks;
            batch.push(point);
        }
        batches.push(batch);
    }
    batches
}

/// A batch's share of the sweep's time, roughly.
fn weight(plan: &Plan, batch: &[Point]) -> f64 {
    match plan.file.testbed {
        Some(_) => 1.0,
        None => batch.iter().map(|point| point.image.pixels() as f64).sum(),
    }
}

/// Measures every point that the output folder lacks.
pub fn run(world: &Communicator, options: &Options<'_>) -> Result<()> {
    let budget = options.budget.map(Budget::start);
    let (mut plan, node) = prepare(world, options, budget.as_ref())?;
    if let (Work::Render(_, volume, _), Some(node)) = (&plan.work, &node) {
        world.agree(check_room(world, &plan, node, volume))?;
    }
    if options.is_dry_run {
        return Ok(());
    }
    let (mut folder, saved) = world.on_root(|| Folder::open(options.output))?.unzip();
    world.connect();
    let saved = world.broadcast(|| saved.flatten())?;
    if let (Work::Render(_, _, style), Some(saved)) = (&mut plan.work, &saved) {
        // A folder's points are all drawn alike.
        style.skips = saved.subject.as_ref().is_some_and(|subject| subject.skip);
    }
    let subject = subject(world, &plan, node.as_ref())?;
    let manifest = manifest(world, options, &plan, subject, saved)?;
    let total = plan.points.len();
    let pending = folder.as_mut().map(|folder| folder.begin(&manifest, total));
    let pending = world.agree(pending.transpose())?;
    let pending: Vec<usize> = world.broadcast(|| pending.unwrap_or_default())?;
    let mut done = total - pending.len();
    if world.is_root() && done > 0 {
        note(format_args!("resuming: {done} of {total} points are done"));
    }

    // A testbed's nodes have links of their own and stalls need no core, so points can share a job.
    let room = options.testbed_mbps.filter(|_| node.is_none()).map(|_| world.size());
    let batches = batches(pending.iter().map(|index| plan.points[*index]).collect(), room);
    let work = batches.iter().map(|batch| weight(&plan, batch)).sum();
    let mut progress = world.is_root().then(|| Progress::new(work));
    let mut measurer =
        Measurer { plan: &plan, manifest: &manifest, node: node.as_ref(), loaded: None };
    let idle = world.idle();
    let mut longest = Duration::ZERO;
    for batch in &batches {
        let begun = Instant::now();
        let sizes: Vec<u32> = batch.iter().map(|point| point.ranks).collect();
        let record = match world
            .split(&sizes)
            .map(|(at, communicator)| measurer.measure(&communicator, &batch[at]))
        {
            // The rest of its communicator is waiting for this rank, and only an abort can end that.
            Some(Err(error)) if !error.is::<Reported>() => return Err(error),
            Some(measured) => measured,
            None => {
                measurer.loaded = None;
                Ok(None)
            }
        };
        idle.wait_for_root()?;
        let records: Vec<FinishedPoint> =
            idle.gather(idle.agree(record)?)?.into_iter().flatten().collect();
        for record in
            records.iter().filter(|record| record.frames.iter().any(|frame| frame.disturbed))
        {
            world.warn(format_args!(
                "ranks woke late in point {}; to measure it again on a quieter machine, remove its file",
                record.point
            ));
        }
        let add =
            |folder: &mut Folder| records.into_iter().try_for_each(|record| folder.add(record));
        idle.agree(folder.as_mut().map(add).transpose())?;
        done += batch.len();
        if let Some(progress) = &mut progress {
            progress.advance(weight(&plan, batch), &format!("{done} of {total} points done"));
        }
        longest = longest.max(begun.elapsed());
        if let Some(budget) = &budget
            && idle.broadcast(|| budget.left() < longest)?
        {
            break;
        }
    }
    drop(progress);
    if done < total {
        world.warn(format_args!(
            "the budget ran out with {} of {total} points left; the same command goes on",
            total - done
        ));
    }
    world.agree(folder.map_or(Ok(()), Folder::finish))
}
