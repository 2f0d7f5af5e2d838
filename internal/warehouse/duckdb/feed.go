package duckdb

/*
#include <stdint.h>
#include <stdlib.h>

void dayendFeedBind(void *info);
void dayendFeedStart(void *info);
void dayendFeedStartThread(void *info);
void dayendFeedFill(void *info, void *chunk);
void dayendFeedFree(void *box);
*/
import "C"

import (
	"crypto/rand"
	"errors"
	"runtime/cgo"
	"sync"
	"unsafe"

	capi "github.com/duckdb/duckdb-go-bindings"
)

// A feed is rows that SQL can read from Go, through a table function.
type feed interface {
	// bind declares the columns. A statement may be bound several times.
	bind(capi.BindInfo)

	// threads says how many may share a reading.
	threads() int

	// filler is called once for each thread.
	filler() filler
}

// A filler puts rows in a chunk and returns how many: 0 at the end.
type filler func(capi.DataChunk) (int, error)

const feedFunction = "dayend_feed"

// feeds maps the table function's argument to a feed.
var feeds sync.Map

// offer returns the SQL for a relation that reads f, until withdraw is called.
func offer(f feed) (relation string, withdraw func()) {
	key := rand.Text()
	feeds.Store(key, f)
	return feedFunction + "('" + key + "')", func() { feeds.Delete(key) }
}

// registerFeeds adds the table function to conn's database.
func registerFeeds(conn capi.Connection) error {
	f := capi.CreateTableFunction()
	defer capi.DestroyTableFunction(&f)
	key := capi.CreateLogicalType(capi.TypeVarchar)
	defer capi.DestroyLogicalType(&key)
	capi.TableFunctionSetName(f, feedFunction)
	capi.TableFunctionAddParameter(f, key)
	capi.TableFunctionSetBind(f, C.dayendFeedBind)
	capi.TableFunctionSetInit(f, C.dayendFeedStart)
	capi.TableFunctionSetLocalInit(f, C.dayendFeedStartThread)
	capi.TableFunctionSetFunction(f, C.dayendFeedFill)
	if capi.RegisterTableFunction(conn, f) == capi.StateError {
		return errors.New("the engine refused the function " + feedFunction)
	}
	return nil
}

//export dayendFeedBind
func dayendFeedBind(p unsafe.Pointer) {
	info := capi.BindInfo{Ptr: p}
	key := capi.BindGetParameter(info, 0)
	defer capi.DestroyValue(&key)
	if !capi.IsNullValue(key) {
		if f, ok := feeds.Load(capi.GetVarchar(key)); ok {
			f.(feed).bind(info)
			capi.BindSetBindData(info, box(f), C.dayendFeedFree)
			return
		}
	}
	capi.BindSetError(info, feedFunction+" has rows only while dayend loads them")
}

//export dayendFeedStart
func dayendFeedStart(p unsafe.Pointer) {
	info := capi.InitInfo{Ptr: p}
	capi.InitSetMaxThreads(info, capi.IdxT(unbox(capi.InitGetBindData(info)).(feed).threads()))
}

//export dayendFeedStartThread
func dayendFeedStartThread(p unsafe.Pointer) {
	info := capi.InitInfo{Ptr: p}
	capi.InitSetInitData(info, box(unbox(capi.InitGetBindData(info)).(feed).filler()), C.dayendFeedFree)
}

//export dayendFeedFill
func dayendFeedFill(p, out unsafe.Pointer) {
	info, chunk := capi.FunctionInfo{Ptr: p}, capi.DataChunk{Ptr: out}
	n, err := unbox(capi.FunctionGetLocalInitData(info)).(filler)(chunk)
	if err != nil {
		capi.FunctionSetError(info, err.Error())
		return
	}
	capi.DataChunkSetSize(chunk, capi.IdxT(n))
}

// box returns a pointer that the engine may keep, until it calls dayendFeedFree.
func box(value any) unsafe.Pointer {
	p := C.malloc(C.sizeof_uintptr_t)
	*(*cgo.Handle)(p) = cgo.NewHandle(value)
	return p
}

func unbox(p unsafe.Pointer) any { return (*cgo.Handle)(p).Value() }

//export dayendFeedFree
func dayendFeedFree(p unsafe.Pointer) {
	(*cgo.Handle)(p).Delete()
	C.free(p)
}
