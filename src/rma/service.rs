//! What a rank does for a window whenever it is in MPI: it applies others' batches, and sends its own.

use super::batch::Record;
use super::messages::Inbox;
use super::{Osc, Win};
use crate::engine::{self, until};
use crate::object::Obj;

impl Obj<Win> {
    pub(super) fn start_service(&self) {
        if !self.has_service {
            return;
        }
        let win = self.clone();
        let service = async move {
            let mut inbox = (win.component == Osc::Pt2pt).then(|| Inbox::open(&win));
            let mut turn = || {
                match &mut inbox {
                    Some(inbox) => inbox.serve(&win),
                    None => win.serve_tray(),
                }
                if win.unsent.take() {
                    win.send_all();
                }
            };
            until(|| win.closing.get() || (turn(), false).1).await;
            inbox.into_iter().for_each(Inbox::close);
        };
        // Through shared memory, an origin helps itself.
        if self.component == Osc::Pt2pt { engine::serve(service) } else { engine::spawn(service) }
    }
}

impl Win {
    /// Applies those of a batch's records that lie in our memory, and writes the reply.
    pub(super) fn serve(&self, mut records: &[u64], mut reply: &mut [u8]) {
        let mut all_applied = true;
        while let Some(record) = Record::take(&mut records) {
            let own = reply.split_off_mut(..record.reply_len()).expect("there is room for the reply");
            if self.exposed.covers(record.runs) {
                // SAFETY: the program has exposed those bytes.
                unsafe { record.apply(None, self.own().desk(), own) };
            } else {
                own.fill(0);
                all_applied = false;
            }
        }
        reply[0] = all_applied.into();
    }
}
