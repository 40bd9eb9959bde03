import { expect, test } from 'vitest'
import { branchesOf } from './branches.ts'

const SIGNS = { parent: '*', passing: '|' }

/** Each row is an id, or an id and its parent's. */
function draw(rows, descending = false) {
  const calls = rows.map(([id, parent]) => ({
    id,
    requester: 'client',
    parent: parent ? { id: parent } : null,
  }))
  const branches = branchesOf(calls, descending)
  return calls.map(({ id }) => {
    const { lanes = 0, lines = [] } = branches.get(id) ?? {}
    const cells = Array(lanes).fill('.')
    for (const { lane, role, up, down } of lines)
      cells[lane] = SIGNS[role] ?? (up && down ? '├' : up ? '└' : '┌')
    return cells.join('')
  })
}

test('gives scripts that overlap a lane each, and leads towards a parent that is off screen', () => {
  expect(draw([[1], [2], [3, 1], [4], [5, 2], [6, 1], [7, 2], [8], [9], [10, 9]]).join(' ')).toBe(
    '*. |* ├| || |├ └| .└  * └',
  )
  expect(
    draw([
      [3, 1],
      [4, 1],
    ]),
  ).toEqual(['├', '└'])
  expect(
    draw(
      [
        [4, 1],
        [3, 1],
      ],
      true,
    ),
  ).toEqual(['┌', '├'])
})
