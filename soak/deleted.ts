// The data folder is deleted under everything that uses it.
import { rmSync } from 'node:fs'
import { drill } from './support/trouble.ts'

export const prepare = () =>
  process.platform === 'win32' ? { skip: 'Windows does not delete a database that is open.' } : {}

export function run(box) {
  function begin() {
    // Sluice may be making it again before it is all gone.
    for (let attempt = 1; ; attempt++) {
      try {
        return rmSync(box.home, { recursive: true, force: true })
      } catch (error) {
        if (error.code !== 'ENOTEMPTY' || attempt === 10) throw error
      }
    }
  }
  return drill(box, { stopsWrites: false, begin, end() {} })
}
