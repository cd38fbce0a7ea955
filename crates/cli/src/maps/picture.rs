//! A side view of both flights, as SVG. The map is cut along the way that the player faces.

use glam::{Vec2, Vec3, vec2};
use nojump_movement::simulation::{Contact, Effect, End, Flight};

use super::aabb::Aabb;
use super::collision::{Role, Shape, Solid};
use super::start::Start;
use super::triggers::push_of;
use super::world::Map;

const WIDTH: f32 = 880.0;
const HEIGHTS: [f32; 2] = [200.0, 440.0];
/// Pixels around the flights.
const MARGIN: Vec2 = vec2(50.0, 48.0);
/// The height of the heading, and of the legend.
const BAND: f32 = 36.0;
/// Pixels per unit, at most.
const MAX_SCALE: f32 = 1.5;
/// Keeps the picture of a dense map small.
const MAX_SHAPES: usize = 500;
const PAPER: &str = "#f8f9fa";
const INK: &str = "#212529";
const GREY: &str = "#adb5bd";
/// In the order of painting: a name for the legend, and a colour.
const LAYERS: [(&str, &str); 4] = [
    ("water", "#c5e4f7"),
    ("teleport", "#d9c8f7"),
    ("push", "#ffe08a"),
    ("ground", GREY),
];

struct View {
    /// The point of the map at the picture's top left corner.
    corner: Vec3,
    heading: Vec3,
    scale: f32,
    size: Vec2,
}

impl View {
    fn around(start: Start, flights: &[Flight; 2]) -> Self {
        let heading = start.heading();
        let points = flights.iter().flat_map(|flight| &flight.path);
        let flat = points.map(|&at| Vec3::new((at - start.origin).dot(heading), at.z, 0.0));
        let Aabb { min, max } = Aabb::around(flat);
        let (extent, middle) = ((max - min).truncate(), min.midpoint(max));
        let room = vec2(WIDTH, HEIGHTS[1]) - 2.0 * MARGIN;
        let scale = (room / extent).min_element().min(MAX_SCALE);
        let size = vec2(
            WIDTH,
            (extent.y * scale + 2.0 * MARGIN.y).max(HEIGHTS[0]).round(),
        );
        let half = size / scale / 2.0;
        // The cut runs through the launch, from which a crosswind may have moved the start.
        let [_, flight] = flights;
        let launch = flight.path[flight.launch.map_or(0, |launch| launch.tick)];
        let aside = (launch - start.origin).reject_from_normalized(heading);
        Self {
            corner: (start.origin + aside + heading * (middle.x - half.x))
                .with_z(middle.y + half.y),
            heading,
            scale,
            size,
        }
    }

    fn pixel(&self, point: Vec3) -> Vec2 {
        let offset = point - self.corner;
        vec2(offset.dot(self.heading), -offset.z) * self.scale
    }

    fn frame(&self) -> [Vec3; 4] {
        let Vec2 { x, y } = self.size / self.scale;
        [(0.0, 0.0), (x, 0.0), (x, y), (0.0, y)]
            .map(|(x, y)| self.corner + self.heading * x - Vec3::Z * y)
    }

    /// A solid's cross-section: a polygon for a brush, and a line for a triangle.
    fn cut(&self, solid: &Solid, map: &Map) -> Vec<Vec3> {
        match &solid.shape {
            Shape::Brush(sides) => (map.brushes.built[sides.clone()].iter()).fold(
                self.frame().into(),
                |polygon, side| {
                    behind(&polygon, true, |point| {
                        point.dot(side.normal) - side.distance
                    })
                },
            ),
            Shape::Triangle { corners, .. } => {
                let sideways = Vec3::Z.cross(self.heading);
                behind(corners, false, |point| (point - self.corner).dot(sideways))
            }
        }
    }

    /// SVG path data, without the points that fall on the pixel before.
    fn line(&self, points: &[Vec3]) -> String {
        let mut pixels = Vec::from_iter(
            points
                .iter()
                .map(|&it| (self.pixel(it) * 2.0).round() / 2.0),
        );
        pixels.dedup();
        let pairs = pixels.iter().map(|at| format!("{} {}", at.x, at.y));
        format!("M{}", Vec::from_iter(pairs).join(" "))
    }
}

/// Where a polygon's edges cross a plane, and if asked for, its corners behind the plane.
fn behind(polygon: &[Vec3], with_corners: bool, height: impl Fn(Vec3) -> f32) -> Vec<Vec3> {
    let mut points = Vec::new();
    for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let (before, after) = (height(from), height(to));
        points.extend((with_corners && before <= 0.0).then_some(from));
        if (before <= 0.0) != (after <= 0.0) {
            points.push(from.lerp(to, before / (before - after)));
        }
    }
    points
}

fn layer_of(role: Role, map: &Map) -> Option<&'static str> {
    match role {
        Role::STILL => Some("ground"),
        Role::Solid { .. } => Some("push"),
        Role::Water => Some("water"),
        Role::Trigger(entity) => match map.trigger(entity)? {
            trigger if matches!(trigger.effect, Some(Effect::Teleport)) => Some("teleport"),
            trigger => push_of(trigger).map(|_| "push"),
        },
    }
}

/// The layers that are in view, and their legend.
fn scenery(view: &View, map: &Map) -> (String, String) {
    let mut solids = map.near(&Aabb::around(view.frame())).to_vec();
    let size = |solid: &Solid| solid.bounds.min.distance(solid.bounds.max);
    solids.sort_by(|a, b| size(b).total_cmp(&size(a)));
    let shapes = solids.iter().filter_map(|solid| {
        let (layer, points) = (layer_of(solid.role, map)?, view.cut(solid, map));
        (!points.is_empty()).then(|| (layer, view.line(&points) + "Z"))
    });
    let shapes = Vec::from_iter(shapes.take(MAX_SHAPES));
    let (mut layers, mut legend, mut x) = (String::new(), String::new(), 16);
    for (name, colour) in LAYERS {
        let own = shapes.iter().filter(|(layer, _)| *layer == name);
        let data = String::from_iter(own.map(|(_, data)| &**data));
        if !data.is_empty() {
            layers += &format!(
                "<path fill=\"{colour}\" stroke=\"{colour}\" stroke-width=\"1.5\" d=\"{data}\"/>\n"
            );
            legend += &format!(
                "<rect x=\"{x}\" y=\"-12\" width=\"14\" height=\"14\" fill=\"{colour}\"/><text x=\"{}\">{name}</text>\n",
                x + 20
            );
            x += 96;
        }
    }
    (layers, legend)
}

/// One flight, and its entry in the heading, which begins at `left`.
fn arc(view: &View, flight: &Flight, left: f32, [name, colour, dashes]: [&str; 3]) -> [String; 2] {
    let Vec2 { x, y } = view.pixel(flight.last_origin()).round();
    let (mark, end) = match flight.end {
        End::Lands => (
            format!(r#"<circle cx="{x}" cy="{y}" r="4" fill="{colour}"/>"#),
            "",
        ),
        End::Teleported => (
            format!(r#"<path d="M{x} {y}m-6 -6l12 12m0 -12l-12 12"/>"#),
            ", teleported",
        ),
        End::Adrift => (String::new(), ", adrift"),
    };
    let pen = format!(r#"fill="none" stroke="{colour}" stroke-width="3""#);
    let line = view.line(&flight.path);
    let speed = flight.launch.map_or(0.0, |launch| launch.velocity.length());
    [
        format!(r#"<g {pen}><path stroke-dasharray="{dashes}" d="{line}"/>{mark}</g>"#),
        format!(
            r#"<path {pen} stroke-dasharray="{dashes}" d="M{left} -18h36"/><text x="{}" y="-12" fill="{colour}">{name}: leaves at {speed:.0} u/s{end}</text>"#,
            left + 44.0
        ),
    ]
}

/// Points from below at the place where the player meets the slope.
fn pointer(view: &View, contact: Contact) -> String {
    const HALF_LABEL: f32 = 130.0;
    let Vec2 { x, y } = view.pixel(contact.origin).round();
    format!(
        r#"<path d="M{x} {y}v22" stroke="{INK}" stroke-width="2"/><text x="{}" y="{}" text-anchor="middle" stroke="{PAPER}" stroke-width="4" paint-order="stroke">Meets the slope at {:.0} u/s</text>"#,
        x.clamp(HALF_LABEL, WIDTH - HALF_LABEL),
        y + 38.0,
        contact.velocity.length()
    )
}

pub fn draw(map: &Map, start: Start, flights: &[Flight; 2]) -> String {
    let (view, [fixed, boosted]) = (View::around(start, flights), flights);
    let (layers, legend) = scenery(&view, map);
    let [fixed_line, fixed_entry] = arc(&view, fixed, 16.0, ["With the fix", "#1864ab", "none"]);
    let [boosted_line, boosted_entry] =
        arc(&view, boosted, 420.0, ["Without the fix", "#d9480f", "9 5"]);
    let contact = boosted.launch.and_then(|launch| launch.contact);
    let pointer = contact.map_or(String::new(), |contact| pointer(&view, contact));
    let units = (160.0 / view.scale).log2().floor().exp2();
    let (bar, bar_end, bottom) = ((units * view.scale).round(), WIDTH - 16.0, view.size.y);
    let (height, baseline) = (bottom + 2.0 * BAND, bottom + 23.0);
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 -{BAND} {WIDTH} {height}" role="img" font-family="sans-serif" fill="{INK}" stroke-linejoin="round">
<title>A player's flight off a slope, from the side, with and without the fix</title>
<rect width="{WIDTH}" height="{bottom}" fill="{PAPER}"/>
{layers}{boosted_line}
{fixed_line}
<path d="M0 0h{WIDTH}v-{BAND}H0zM0 {bottom}h{WIDTH}v{BAND}H0z" fill="{PAPER}"/>
<g font-size="16" font-weight="bold">
{fixed_entry}
{boosted_entry}
{pointer}
</g>
<g transform="translate(0 {baseline})" font-size="14">
{legend}<path d="M{bar_end} -9v6h-{bar}v-6" fill="none" stroke="{INK}"/><text x="{}" text-anchor="end">{units} units</text>
</g>
<rect y="-{BAND}" width="{WIDTH}" height="{height}" fill="none" stroke="{GREY}" stroke-width="2"/>
</svg>
"#,
        bar_end - bar - 8.0
    )
}
