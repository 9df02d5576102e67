// Replays the compositor's messages in SimGrid, and prints each frame's time in seconds.
//
// It reads numbers from stdin, with times in seconds and pixels as [start, end):
//
//   ranks ranks_per_node frames bytes_per_second latency handling pixel_bytes blend_per_pixel
//   for each frame and rank:           stall position steps
//     for each step, then the gather:  keeps_start keeps_end sends
//       for each send:                 rank start end
//
// Each node has one link up and one down, on a switch without a limit. A rank blends as the real
// one does: front to back, as far as the layers of a stretch of pixels have come, and in any step.
// It sends a message as soon as its pixels are blended.

#include <simgrid/s4u.hpp>

#include <algorithm>
#include <cstdio>
#include <deque>
#include <iostream>
#include <map>
#include <vector>

namespace s4u = simgrid::s4u;

struct Span {
    long start = 0, end = 0;
};

struct Message {
    int from, to;
    Span pixels;
    bool opens_transfer = false, seen = false;
    double due = 0;
};

// The messages of one step to one rank, which travel in order.
struct Transfer {
    std::vector<Message*> messages;
    size_t posted = 0;
    s4u::SemaphorePtr bell;
};

// Pixels in which no message starts or ends. A null layer is the rank's own.
struct Segment {
    Span pixels;
    std::vector<Message*> layers;
    size_t done = 0;
};

struct Step {
    Span keeps;
    std::map<int, Transfer> sends;
    std::vector<Message*> receives;
    // By their first pixels.
    std::map<long, Segment> segments;
};

struct Rank {
    double stall = 0;
    int position = 0;
    std::map<int, Step> steps;
    std::deque<Message*> inbox;
    s4u::SemaphorePtr bell;
};

constexpr int GATHER = 1000;
static int ranks, ranks_per_node, frames, pixel_bytes;
static double rate, latency, handling, blend;
static std::vector<s4u::Host*> nodes;
static std::deque<Message> messages;

static s4u::Host* node_of(int rank) { return nodes[rank / ranks_per_node]; }

static std::vector<Rank> read_frame() {
    std::vector<Rank> frame(ranks);
    for (int rank = 0; rank < ranks; rank++) {
        int steps = 0;
        std::cin >> frame[rank].stall >> frame[rank].position >> steps;
        for (int index = 0; index <= steps && std::cin; index++) {
            int tag = index == steps ? GATHER : index, sends = 0;
            Step& step = frame[rank].steps[tag];
            std::cin >> step.keeps.start >> step.keeps.end >> sends;
            for (Message sent{rank, 0, {}}; sends-- && std::cin >> sent.to >> sent.pixels.start >> sent.pixels.end;) {
                std::vector<Message*>& transfer = step.sends[sent.to].messages;
                sent.opens_transfer = transfer.empty();
                transfer.push_back(&messages.emplace_back(sent));
                frame.at(sent.to).steps[tag].receives.push_back(&messages.back());
            }
        }
    }
    return frame;
}

// Cuts what `step` keeps at the ends of its layers, and at those of the `next` step's sends.
static void cut(const std::vector<Rank>& frame, int rank, Span held, Step& step, const Step& next) {
    Span own{std::max(held.start, step.keeps.start), std::min(held.end, step.keeps.end)};
    std::vector<Message*> layers = step.receives;
    if (own.start < own.end) layers.push_back(nullptr);
    auto position = [&](Message* layer) { return frame[layer ? layer->from : rank].position; };
    auto span = [&](Message* layer) { return layer ? layer->pixels : own; };
    std::stable_sort(layers.begin(), layers.end(), [&](auto a, auto b) { return position(a) < position(b); });
    auto cut_around = [&](Span pixels) { step.segments[pixels.start], step.segments[pixels.end]; };
    for (Message* layer : layers) cut_around(span(layer));
    for (auto& [peer, transfer] : next.sends)
        for (Message* message : transfer.messages) cut_around(message->pixels);
    for (Message* layer : layers)
        for (auto at = step.segments.find(span(layer).start); at->first < span(layer).end; at++) {
            at->second.pixels = {at->first, std::next(at)->first};
            at->second.layers.push_back(layer);
        }
}

// Whether `step` has finished these pixels. Before the first step, which is null, all are.
static bool has_blended(const Step* step, Span pixels) {
    if (!step) return true;
    auto at = std::prev(step->segments.upper_bound(pixels.start));
    for (; at != step->segments.end() && at->first < pixels.end; at++)
        if (at->second.done < at->second.layers.size()) return false;
    return true;
}

// Returns how many pixels could be blended.
static long advance(Segment& segment, const Step* before) {
    long blended = 0;
    for (; segment.done < segment.layers.size(); segment.done++) {
        Message* layer = segment.layers[segment.done];
        if (layer ? !layer->seen : !has_blended(before, segment.pixels)) break;
        if (segment.done > 0) blended += segment.pixels.end - segment.pixels.start;
    }
    return blended;
}

static void carry(Rank& receiver, Transfer& transfer) {
    for (Message* message : transfer.messages) {
        transfer.bell->acquire();
        s4u::this_actor::sleep_until(message->due);
        s4u::Host *from = node_of(message->from), *to = node_of(message->to);
        if (from != to) s4u::Comm::sendto(from, to, (message->pixels.end - message->pixels.start) * pixel_bytes);
        receiver.inbox.push_back(message);
        receiver.bell->release();
    }
}

// Posts the messages of `step` whose pixels the step `before` it has finished.
static void send_ready(std::vector<Rank>& frame, Step& step, const Step* before) {
    for (auto& [peer, transfer] : step.sends)
        for (; transfer.posted < transfer.messages.size(); transfer.posted++) {
            Message* message = transfer.messages[transfer.posted];
            if (!has_blended(before, message->pixels)) break;
            message->due = s4u::Engine::get_clock() + latency;
            if (transfer.posted == 0) {
                transfer.bell = s4u::Semaphore::create(0);
                s4u::Actor::create("transfer", node_of(message->from), [&receiver = frame[peer], &sent = transfer] { carry(receiver, sent); });
            }
            transfer.bell->release();
        }
}

// Waits for messages, and takes in all that have come.
static void listen(Rank& self) {
    while (self.inbox.empty()) self.bell->acquire();
    int partners = 0;
    for (; !self.inbox.empty(); self.inbox.pop_front()) {
        self.inbox.front()->seen = true;
        partners += self.inbox.front()->opens_transfer;
    }
    s4u::this_actor::sleep_for(partners * handling);
}

static void composite(std::vector<Rank>& frame, int rank) {
    Rank& self = frame[rank];
    s4u::this_actor::sleep_for(self.stall);
    Span held{0, 1L << 40};
    for (auto at = self.steps.begin(); at->first != GATHER; at++) {
        cut(frame, rank, held, at->second, std::next(at)->second);
        held = at->second.keeps;
    }
    send_ready(frame, self.steps.begin()->second, nullptr);
    for (;; listen(self)) {
        const Step* before = nullptr;
        for (auto at = self.steps.begin(); at->first != GATHER; before = &at++->second)
            for (auto& [start, segment] : at->second.segments) {
                size_t done = segment.done;
                s4u::this_actor::sleep_for(advance(segment, before) * blend);
                if (segment.done > done) send_ready(frame, std::next(at)->second, &at->second);
            }
        auto has_all = [](auto& entry) {
            const std::vector<Message*>& receives = entry.second.receives;
            return std::all_of(receives.begin(), receives.end(), [](Message* message) { return message->seen; });
        };
        if (std::all_of(self.steps.begin(), self.steps.end(), has_all)) return;
    }
}

static void build_cluster() {
    s4u::NetZone* zone = s4u::create_star_zone("cluster");
    for (int index = 0; index * ranks_per_node < ranks; index++) {
        std::string name = "node" + std::to_string(index);
        nodes.push_back(zone->create_host(name, 1e9)->seal());
        const s4u::Link* link = zone->create_split_duplex_link(name + "-link", rate)->seal();
        zone->add_route(nodes.back()->get_netpoint(), nullptr, nullptr, nullptr, {{link, s4u::LinkInRoute::Direction::UP}}, true);
    }
    zone->seal();
}

int main(int argc, char** argv) {
    xbt_log_control_set("root.thresh:error");
    s4u::Engine engine(&argc, argv);
    // Links deliver their rate: no factors for TCP, no window, and no traffic flowing back.
    for (const char* setting : {"network/model:CM02", "network/crosstraffic:0", "network/TCP-gamma:0",
                                "contexts/stack-size:64", "contexts/guard-size:0", "surf/precision:1e-12"})
        s4u::Engine::set_config(setting);
    std::ios::sync_with_stdio(false);
    std::cin >> ranks >> ranks_per_node >> frames >> rate >> latency >> handling >> pixel_bytes >> blend;
    std::vector<std::vector<Rank>> all_frames;
    while (std::cin && static_cast<int>(all_frames.size()) < frames) all_frames.push_back(read_frame());
    if (!std::cin) {
        std::fputs("error: the replay's input is cut short; run it through scripts/simulate\n", stderr);
        return 1;
    }
    build_cluster();
    s4u::Actor::create("frames", nodes[0], [&] {
        for (std::vector<Rank>& frame : all_frames) {
            double start = s4u::Engine::get_clock();
            s4u::SemaphorePtr finished = s4u::Semaphore::create(0);
            for (Rank& rank : frame) rank.bell = s4u::Semaphore::create(0);
            for (int rank = 0; rank < ranks; rank++)
                s4u::Actor::create("rank", node_of(rank), [&, rank] { composite(frame, rank), finished->release(); });
            for (int rank = 0; rank < ranks; rank++) finished->acquire();
            std::printf("%.9e\n", s4u::Engine::get_clock() - start);
        }
    });
    engine.run();
}
