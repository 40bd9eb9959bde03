// Filters that the user has named. They have a file of their own, so that they outlive the database.
import { join } from 'node:path'
import type { CheckedInput } from '../../shared/api.ts'
import { messageOf, UserError } from '../../shared/errors.ts'
import type { SavedFilter } from '../../shared/filter/api.ts'
import { parseFilter } from '../../shared/filter/parse.ts'
import { isObject } from '../../shared/json-text.ts'
import { replaceFile } from '../system/files.ts'
import { readJsonFile } from '../system/json-file.ts'

const fileIn = (home: string) => join(home, 'filters.json')
const isSameName = (a: string, b: string) => a.toLowerCase() === b.toLowerCase()

export function listFilters(home: string): SavedFilter[] {
  try {
    const stored = readJsonFile(fileIn(home))
    if (!isObject(stored)) throw new Error('it must hold a JSON object of names and filters')
    return Object.entries(stored)
      .map(([name, filter]) => {
        if (typeof filter !== 'string') throw new Error(`"${name}" must be a string`)
        return { name, filter }
      })
      .toSorted((a, b) => a.name.localeCompare(b.name))
  } catch (error) {
    throw new UserError(`${fileIn(home)} cannot be read: ${messageOf(error)}.`)
  }
}

function write(home: string, filters: SavedFilter[]): SavedFilter[] {
  const stored = Object.fromEntries(filters.map(({ name, filter }) => [name, filter]))
  replaceFile(fileIn(home), JSON.stringify(stored, null, 2) + '\n')
  return listFilters(home)
}

export function saveFilter(
  home: string,
  { name, filter, replaces }: CheckedInput<'filters.save'>,
): SavedFilter[] {
  if (parseFilter(filter) === null) throw new UserError('There is no filter to save.', 'usage')
  const others = listFilters(home).filter((each) => each.name !== replaces)
  if (others.some((each) => isSameName(each.name, name)))
    throw new UserError(`There is already a filter named "${name}".`, 'usage')
  return write(home, [...others, { name, filter: filter.trim() }])
}

export const deleteFilter = (home: string, name: string): SavedFilter[] =>
  write(
    home,
    listFilters(home).filter((each) => each.name !== name),
  )

export function savedFilter(home: string, name: string): string {
  const filters = listFilters(home)
  const found = filters.find((each) => isSameName(each.name, name))
  if (found) return found.filter
  const known = filters.map((each) => `"${each.name}"`).join(', ')
  throw new UserError(
    `There is no saved filter "${name}". ${known ? `There are ${known}.` : 'Save one in the window.'}`,
    'not-found',
  )
}
