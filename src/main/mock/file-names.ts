// Names for new mock files. A server or a model may have chosen the words.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { codeOf } from '../../shared/errors.ts'
import { makeFolder } from '../system/files.ts'
import { FILE_MODE } from '../system/home.ts'

const LONGEST_STEM = 60
const WINDOWS_DEVICE = /^(?:con|prn|aux|nul|(?:com|lpt)[\d¹²³])$/i

export function safeStem(words: string): string {
  const whole = words.replaceAll(/[^\p{L}\p{N}_]+/gu, '-').replace(/^-/, '')
  const stem = Array.from(whole).slice(0, LONGEST_STEM).join('').replace(/-$/, '') || 'mock'
  return WINDOWS_DEVICE.test(stem) ? `${stem}-mock` : stem
}

/** Under a name that no file has, even if another process wants the same one. Gives the path. */
export function createFile(folder: string, words: string, text: string): string {
  makeFolder(folder)
  for (let count = 1; ; count++) {
    const file = join(folder, `${safeStem(words)}${count > 1 ? `-${count}` : ''}.yaml`)
    try {
      writeFileSync(file, text, { flag: 'wx', mode: FILE_MODE })
      return file
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw error
    }
  }
}
