// The data folder is a small disk in memory, mounted where only this scenario's processes see it, and is filled.
import { execFileSync, spawnSync } from 'node:child_process'
import { appendFileSync, mkdirSync, rmSync, statfsSync } from 'node:fs'
import { join } from 'node:path'
import { drill } from './support/trouble.ts'

const PRIVATE_MOUNTS = ['unshare', '--map-root-user', '--mount']
const DISK_BYTES = 64 * 2 ** 20

export function prepare() {
  const [file, ...args] = PRIVATE_MOUNTS
  return spawnSync(file, [...args, 'true']).status === 0
    ? { under: PRIVATE_MOUNTS }
    : { skip: 'A disk of its own takes Linux, with user namespaces and `unshare`.' }
}

export function run(box) {
  const filler = join(box.home, 'filler')
  mkdirSync(box.home)
  execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${DISK_BYTES},mode=700`, 'tmpfs', box.home])
  box.defer(() => execFileSync('umount', ['--lazy', box.home]))
  const { blocks, bsize } = statfsSync(box.home)
  if (blocks * bsize !== DISK_BYTES) throw new Error('The small disk is not mounted, so nothing is filled.')
  let refilling
  function fill() {
    try {
      appendFileSync(filler, Buffer.alloc(statfsSync(box.home).bavail * bsize))
    } catch (error) {
      if (error.code !== 'ENOSPC') throw error
    }
  }
  return drill(box, {
    stopsWrites: true,
    begin() {
      fill()
      // Ingest frees the journal's files.
      refilling = setInterval(fill, 20)
    },
    end() {
      clearInterval(refilling)
      rmSync(filler, { force: true })
    },
  })
}
