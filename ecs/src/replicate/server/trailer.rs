//! The end of a packet in a timed game: which entities are stale, and the events.

use fearless_simd::Simd;

use super::mail::Mail;
use super::net_ids::NetIds;
use super::packet::Packet;
use super::writer::Writer;
use crate::replicate::stream::SECTION_HEAD;
use crate::replicate::trailer::{MAX_REPORT, STALENESS_HEAD, Staleness};

/// The record that ends the records.
const MARK: usize = 2;

/// The most words of stale net ids in a packet: an eighth of it.
fn most_words(budget: usize) -> usize {
    budget / 64
}

pub(super) struct Trailer<'a> {
    reserved: usize,
    words: usize,
    mail: Option<&'a mut Mail>,
    takes_letters: bool,
}

impl<'a> Trailer<'a> {
    /// What the header and the records are sure of. Events are sure of a third as much.
    pub(super) fn leaves(budget: usize, has_mail: bool) -> usize {
        let rest = budget - MARK - STALENESS_HEAD - 8 * most_words(budget);
        if has_mail { (rest - MAX_REPORT - SECTION_HEAD) * 3 / 4 } else { rest }
    }

    pub(super) fn reserve(
        packet: &mut Packet,
        budget: usize,
        net_ids: &NetIds,
        mail: Option<&'a mut Mail>,
        is_silent: bool,
    ) -> Self {
        let words = net_ids.blocks.len().clamp(1, most_words(budget));
        let takes_letters = !is_silent && mail.as_ref().is_some_and(|mail| mail.is_open());
        let for_mail = mail.as_ref().map_or(0, |mail| {
            let letters = if takes_letters { mail.events.wanted() } else { 0 };
            MAX_REPORT + SECTION_HEAD + letters.min(Self::leaves(budget, true) / 3)
        });
        let reserved = MARK + STALENESS_HEAD + 8 * words + for_mail;
        packet.reserve(reserved);
        Self { reserved, words, mail, takes_letters }
    }

    /// `longest_walk` is for a greeting. Events also get the room that the records have left. Returns whether there were any.
    #[inline(never)]
    pub(super) fn write<V: Simd>(
        self,
        simd: V,
        writer: &mut Writer,
        ticks_kept: u32,
        longest_walk: Option<f32>,
    ) -> bool {
        let (now, room) = (writer.source.now, writer.packet.end_records(self.reserved));
        let mut timeline = writer.net_ids.timeline.take().unwrap_or_default();
        let stale: &mut Staleness = timeline.note_packet(now, ticks_kept);
        writer.list_stale(simd, stale);
        let out = &mut *writer.composer.buffer;
        out.clear();
        stale.write(out, self.words, now);
        // A record counts also where its word was left out.
        stale
            .0
            .iter_mut()
            .zip(&writer.net_ids.blocks)
            .for_each(|(word, block)| *word &= !block.written);
        writer.net_ids.timeline = Some(timeline);
        let has_letters = self.mail.is_some_and(|mail| {
            let has_letters = self.takes_letters && mail.events.wanted() > 0;
            let owes_arrivals = writer.net_ids.count(|it| it.owned & it.arriving & !it.written) > 0;
            mail.report(owes_arrivals, longest_walk).write(out, now);
            mail.events.write(out, if has_letters { room - out.len() - SECTION_HEAD } else { 0 });
            has_letters
        });
        writer.packet.append(out);
        has_letters
    }
}
