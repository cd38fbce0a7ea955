//! What a call of StepMove proves.

use itertools::Itertools;
use nojump_formats::gamedata::keys;
use nojump_movement::step::{Vector, Verdict, is_ground, same, step_height};

use super::motion::{Views, find_motion, rounding};
use super::{Proof, SNAPSHOT_BYTES, Vectors, float_at, vector_at, vector_offsets};

/// The start of the `trace` argument, read as floats. The smallest known trace is longer.
pub type TraceWords = [f32; 16];

impl Proof {
    /// `trace` is as StepMove left it. Gives the block that is likeliest to be the move data.
    pub fn observe_step<'a>(
        &mut self,
        blocks: &'a [Views],
        dest: &Vector,
        trace: &TraceWords,
    ) -> Option<&'a Views> {
        if (self.move_data.proven().is_none() || self.vectors.proven().is_none())
            && let Some((pointer, at)) = find_motion(blocks, dest)
        {
            self.vectors.weigh([at]);
            self.move_data
                .weigh((self.vectors.proven() == Some(at)).then_some(pointer));
        }
        let (pointer, at) = (self.move_data.likeliest(), self.vectors.likeliest());
        let Some(views) = blocks.iter().find(|views| views.pointer == pointer) else {
            self.steps.note(Some(keys::MOVE_DATA));
            return None;
        };
        let (verdict, [start, .., end]) = (views.fit(dest, at), views.motions(at));
        let misfit = if self.move_data.proven().is_some() {
            self.weigh_step_height(views, at, start.origin[2], end.origin[2]);
            self.trace_plane.weigh(find_planes(trace, &end.origin));
            None
        } else if verdict.is_some() {
            None
        } else if self.vectors.proven().is_some() {
            Some(keys::MOVE_DATA)
        } else if views.moved_origins(dest).contains(&at.origin) {
            Some(keys::VELOCITY)
        } else {
            Some(keys::ORIGIN)
        };
        self.steps.note(misfit);
        self.boost_got_by |= verdict == Some(Verdict::TakeDown)
            && self.step_height.proven().is_none()
            && views.rose(at);
        Some(views)
    }

    fn weigh_step_height(&mut self, views: &Views, at: Vectors, from: f32, to: f32) {
        // Fast-maths builds may add in another order, which rounds at the scale of the origin.
        let tolerance = rounding(from.abs().max(to.abs()));
        if to - from <= 0.0 {
            return;
        }
        let grew_by_the_rise = |&offset: &usize| {
            let [start, down, up, end] = views.moments.each_ref().map(|it| float_at(it, offset));
            let error = (end - step_height(start, from, to)).abs();
            start == down && start == up && end > start && error <= tolerance + rounding(end)
        };
        let is_elsewhere = |offset: &usize| {
            [at.origin, at.velocity]
                .iter()
                .all(|&it| !(it..it + 12).contains(offset))
        };
        let offsets = (0..SNAPSHOT_BYTES).step_by(4);
        self.step_height
            .weigh(offsets.filter(is_elsewhere).filter(grew_by_the_rise));
        let is_lost =
            self.step_height.proven().is_none() && !grew_by_the_rise(&self.step_height.expected);
        if to - from > tolerance || !is_lost {
            self.rises.note(is_lost.then_some(keys::STEP_HEIGHT));
        }
    }
}

/// Where the trace's plane could be. When the raised move is stepped down onto ground, the
/// trace's end, which comes just before its plane, becomes the origin.
fn find_planes(trace: &TraceWords, origin: &Vector) -> impl Iterator<Item = usize> {
    vector_offsets(trace).skip(3).filter(move |&plane| {
        let normal = vector_at(trace, plane);
        let length_squared: f32 = normal.iter().map(|part| part * part).sum();
        same(&vector_at(trace, plane - 12), origin)
            && is_ground(normal[2])
            && (length_squared - 1.0).abs() < 0.01
    })
}
