//! Info objects.

use super::prelude::*;

fn checked_key(key: &Text) -> Result<&[u8]> {
    let (len, room) = (key.0.len(), MPI_MAX_INFO_KEY as usize);
    ensure!(
        (1..room).contains(&len),
        MPI_ERR_INFO_KEY,
        "key: it has {len} bytes, and must have from 1 to {}",
        room - 1
    );
    Ok(&key.0)
}

pub fn info_create(info: Out<Obj<Info>>) -> Result<()> {
    info.set(Obj::new(Info::default()))
}

pub fn info_create_env(argc: usize, argv: Texts, info: Out<Obj<Info>>) -> Result<()> {
    let given = argv.0.first(if argv.0.address() == 0 { 0 } else { argc })?;
    info.set(Obj::new(Info::environment(given.into_iter().map(|word| word.0).collect())))
}

pub fn info_dup(info: Obj<Info>, newinfo: Out<Obj<Info>>) -> Result<()> {
    newinfo.set(Obj::new(Info::clone(&info)))
}

pub fn info_free(info: Freed<Info>) -> Result<()> {
    info.free(|_| Ok(()))
}

pub fn info_set(info: Obj<Info>, key: Text, value: Text) -> Result<()> {
    let (len, room) = (value.0.len(), MPI_MAX_INFO_VAL as usize);
    ensure!(len < room, MPI_ERR_INFO_VALUE, "value: it has {len} bytes, and may have {}", room - 1);
    info.set(checked_key(&key)?, value.0);
    Ok(())
}

pub fn info_delete(info: Obj<Info>, key: Text) -> Result<()> {
    ensure!(info.remove(checked_key(&key)?), MPI_ERR_INFO_NOKEY, "key = \"{}\": it is not set", key.0.escape_ascii());
    Ok(())
}

/// Sets the flag, and passes on the value if there is one.
fn look_up(info: &Info, key: &Text, flag: &Out<bool>, found: impl FnOnce(Vec<u8>) -> Result<()>) -> Result<()> {
    let value = info.get(checked_key(key)?);
    flag.set(value.is_some())?;
    value.map_or(Ok(()), found)
}

pub fn info_get(info: Obj<Info>, key: Text, valuelen: usize, value: TextOut, flag: Out<bool>) -> Result<()> {
    look_up(&info, &key, &flag, |text| value.set(text, valuelen + 1).map(drop))
}

pub fn info_get_valuelen(info: Obj<Info>, key: Text, valuelen: Out<usize>, flag: Out<bool>) -> Result<()> {
    look_up(&info, &key, &flag, |text| valuelen.set(text.len()))
}

pub fn info_get_string(
    info: Obj<Info>,
    key: Text,
    buflen: InOut<usize>,
    value: TextOut,
    flag: Out<bool>,
) -> Result<()> {
    buflen.get()?;
    look_up(&info, &key, &flag, |text| value.set_measured(text, &buflen))
}

pub fn info_get_nkeys(info: Obj<Info>, nkeys: Out<usize>) -> Result<()> {
    nkeys.set(info.len())
}

pub fn info_get_nthkey(info: Obj<Info>, n: usize, key: TextOut) -> Result<()> {
    let found = info.key(n).ok_or_else(|| error!(MPI_ERR_ARG, "n = {n}: there are {} keys", info.len()))?;
    key.set(found, MPI_MAX_INFO_KEY as usize).map(drop)
}
