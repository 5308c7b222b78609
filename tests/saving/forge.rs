//! Files with right checksums and any contents, made from the format's description alone.

#[derive(Clone)]
pub struct Forgery {
    pub header: Vec<u8>,
    pub frames: Vec<Vec<u8>>,
}

impl Forgery {
    /// Takes as many frames as there are, and ignores their checksums.
    pub fn of(file: &[u8]) -> Self {
        let (header, mut rest) = file.split_at(file.len().min(16));
        let mut frames = Vec::new();
        while let Some((len, after)) = rest.split_first_chunk() {
            let (frame, after) =
                after.split_at((u64::from_le_bytes(*len) as usize).min(after.len()));
            frames.push(frame.to_vec());
            rest = after.get(4..).unwrap_or_default();
        }
        Self { header: header.to_vec(), frames }
    }

    pub fn sealed(&self) -> Vec<u8> {
        let (mut file, mut crc) = (self.header.clone(), crc32fast::Hasher::new());
        crc.update(&file);
        for frame in &self.frames {
            let checked = [&(frame.len() as u64).to_le_bytes()[..], frame].concat();
            crc.update(&checked);
            file.extend(checked);
            file.extend(crc.clone().finalize().to_le_bytes());
        }
        file
    }
}
